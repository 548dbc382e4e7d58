#pragma once

#include <algorithm>
#include <plaqos/core/detail/launch.hpp>
#include <plaqos/core/detail/tiles.hpp>

// Kernels whose threads work in teams. On the host a team is one thread, so a team shares out its
// work with `for_each_item`.

namespace plaqos::detail {

using Team = Kokkos::TeamPolicy<Space>::member_type;

inline constexpr bool teams_are_single = std::is_same_v<Space, Kokkos::DefaultHostExecutionSpace>;

/// The parts into which a team that could use `wanted` threads cuts its work.
constexpr int team_parts(int wanted) { return has_gpu_shapes ? wanted : 1; }

/// The threads that run in step, and can add up their numbers without memory.
inline constexpr int warp_threads = teams_are_single ? 1 : 32;

/// Every thread of a warp must call this, and gets the same bits.
template <std::floating_point Real>
PLAQOS_INLINE Real warp_sum(Real term) {
#if defined(__CUDA_ARCH__)
  PLAQOS_UNROLL
  for (int distance = 16; distance > 0; distance /= 2) term += __shfl_xor_sync(~0U, term, distance);
#endif
  return term;
}

/// Stores the sums of each thread's terms. Every thread of a warp must call this.
template <std::floating_point Real, std::size_t N>
requires(N <= 8) PLAQOS_INLINE
    void store_warp_sums(Real* sums, [[maybe_unused]] int lane, const std::array<Real, N>& terms) {
#if defined(__CUDA_ARCH__)
  // In each of three steps a thread hands half of its sums to another, which spares most shuffles.
  std::array<Real, 8> held{};
  PLAQOS_UNROLL
  for (std::size_t k = 0; k < N; ++k) held[k] = terms[k];
  PLAQOS_UNROLL
  for (int half = 4; half > 0; half /= 2) {
    const bool keeps_upper = (lane & half) != 0;
    PLAQOS_UNROLL
    for (int k = 0; k < half; ++k) {
      const Real given = keeps_upper ? held[k] : held[half + k];
      held[k] = (keeps_upper ? held[half + k] : held[k]) + __shfl_xor_sync(~0U, given, half);
    }
  }
  held[0] += __shfl_xor_sync(~0U, held[0], 8);
  held[0] += __shfl_xor_sync(~0U, held[0], 16);
  if (lane < int{N}) sums[lane] = held[0];
#else
  std::ranges::copy(terms, sums);
#endif
}

/// The sum of `part(k)` over the `team_parts(Parts)` parts of a team that was launched for `Parts`.
/// Only the team's first thread gets it.
template <int Parts, class Part>
PLAQOS_INLINE auto team_sum(const Team& team, const Part& part) {
  auto total = part(team.team_rank());
#if defined(__CUDA_ARCH__)
  // Kokkos's own sum is slower, which small lattices feel.
  using Total = decltype(total);
  const auto add_lanes = [&](int lanes) {
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
      auto words = std::bit_cast<std::array<int, sizeof(Total) / sizeof(int)>>(total);
      PLAQOS_UNROLL
      for (int& word : words) word = __shfl_xor_sync(~0U, word, distance);
      total += std::bit_cast<Total>(words);
    }
  };
  __shared__ Total by_warp[Parts / 32];
  add_lanes(32);
  if (team.team_rank() % 32 == 0) by_warp[team.team_rank() / 32] = total;
  team.team_barrier();
  if (team.team_rank() < 32) {
    total = by_warp[team.team_rank() % (Parts / 32)];
    add_lanes(Parts / 32);
  }
#else
  for (int k = 1; k < team_parts(Parts); ++k) total += part(k);
#endif
  return total;
}

template <class Work>
PLAQOS_INLINE void for_each_item(const Team& team, int items, const Work& work) {
  for (int item = team.team_rank(); item < items; item += team.team_size()) work(item);
}

/// The same where a GPU's team has a thread for each item, which spares the loop's registers.
template <class Work>
PLAQOS_INLINE void one_item_each(const Team& team, int items, const Work& work) {
  if constexpr (teams_are_single) {
    for_each_item(team, items, work);
  } else if (team.team_rank() < items) {
    work(team.team_rank());
  }
}

/// Calls `work(memory)` with a T that the team shares. Unlike scratch, it has a constant address.
template <class T, class Work>
PLAQOS_INLINE void with_team_memory(const Work& work) {
#if defined(__CUDA_ARCH__)
  __shared__
#endif
      T memory;
  work(memory);
}

template <class Kernel>
struct WithScratch {
  Kernel kernel;
  int level;
  std::size_t bytes;

  PLAQOS_INLINE void operator()(const Team& team) const {
    kernel(team, team.team_scratch(level).get_shmem_aligned(bytes, 16));
  }
};

/// The limit of the host back ends.
inline constexpr std::size_t most_scratch_on_chip = 32 << 10;

struct TeamLaunch {
  int teams;
  int items;  ///< how many threads a team could keep busy
  std::size_t scratch_bytes = 0;
};

/// Runs `kernel(team, scratch)` for each team. The scratch is on the chip if it fits there.
/// Registers are limited so that `Teams` of the largest size fit a multiprocessor.
template <int MostThreads = 256, int Teams = 1, class Kernel>
void launch_teams(const Queue& queue, const char* label, const TeamLaunch& shape,
                  const Kernel& kernel) {
  const std::size_t with_alignment = shape.scratch_bytes + 16;
  const int level = with_alignment <= most_scratch_on_chip ? 0 : 1;
  const int threads = teams_are_single ? 1 : std::min(MostThreads, (shape.items + 31) / 32 * 32);
  Kokkos::TeamPolicy<Space, Kokkos::LaunchBounds<MostThreads, Teams>> policy(queue.state().space,
                                                                             shape.teams, threads);
  policy.set_scratch_size(level, Kokkos::PerTeam(with_alignment));
  Kokkos::parallel_for(label, light_weight(policy),
                       WithScratch<Kernel>{kernel, level, shape.scratch_bytes});
}

/// Runs `kernel(team)` for each team, which on a GPU has exactly `Size` threads.
template <int Size, int Teams, class Kernel>
void launch_whole_teams(const Queue& queue, const char* label, int teams, const Kernel& kernel) {
  const Kokkos::TeamPolicy<Space, Kokkos::LaunchBounds<Size, Teams>> policy(
      queue.state().space, teams, teams_are_single ? 1 : Size);
  Kokkos::parallel_for(label, light_weight(policy), kernel);
}

template <int Size, class Kernel>
struct ThreadsInTeams {
  Kernel kernel;
  int threads;

  PLAQOS_INLINE void operator()(const Team& team) const {
    const int thread = team.league_rank() * Size + team.team_rank();
    if (thread < threads) kernel(thread);
  }
};

/// As `launch`, but on a GPU a block has exactly `Size` threads, where Kokkos would choose 128.
template <int Size, int Teams, class Kernel>
void launch_in_teams(const Queue& queue, const char* label, int threads, const Kernel& kernel) {
  if constexpr (teams_are_single) {
    launch(queue, label, threads, kernel);
  } else {
    launch_whole_teams<Size, Teams>(queue, label, (threads + Size - 1) / Size,
                                    ThreadsInTeams<Size, Kernel>{kernel, threads});
  }
}

}  // namespace plaqos::detail
