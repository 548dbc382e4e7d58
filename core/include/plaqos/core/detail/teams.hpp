#pragma once

#include <algorithm>
#include <plaqos/core/detail/launch.hpp>
#include <plaqos/core/detail/portable.hpp>

// Kernels whose threads work in teams. On the host a team is one thread, so a team shares out its
// work with `for_each_item`.

namespace plaqos::detail {

using Team = Kokkos::TeamPolicy<Space>::member_type;

/// The threads of a team that can use `wanted` of them.
constexpr int team_threads(int wanted) {
  return std::is_same_v<Space, Kokkos::DefaultHostExecutionSpace> ? 1 : wanted;
}

template <class Work>
PLAQOS_INLINE void for_each_item(const Team& team, int items, const Work& work) {
  for (int item = team.team_rank(); item < items; item += team.team_size()) work(item);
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
  constexpr std::size_t most_on_chip = 32 << 10;
  const int level = shape.scratch_bytes <= most_on_chip ? 0 : 1;
  const int threads = team_threads(std::min(MostThreads, (shape.items + 31) / 32 * 32));
  Kokkos::TeamPolicy<Space, Kokkos::LaunchBounds<MostThreads, Teams>> policy(queue.state().space,
                                                                             shape.teams, threads);
  policy.set_scratch_size(level, Kokkos::PerTeam(shape.scratch_bytes + 16));
  Kokkos::parallel_for(label, light_weight(policy),
                       WithScratch<Kernel>{kernel, level, shape.scratch_bytes});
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
  if constexpr (team_threads(Size) == 1) {
    launch(queue, label, threads, kernel);
  } else {
    const Kokkos::TeamPolicy<Space, Kokkos::LaunchBounds<Size, Teams>> policy(
        queue.state().space, (threads + Size - 1) / Size, Size);
    Kokkos::parallel_for(label, light_weight(policy),
                         ThreadsInTeams<Size, Kernel>{kernel, threads});
  }
}

}  // namespace plaqos::detail
