#pragma once

#include <algorithm>
#include <limits>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/colour.hpp>
#include <plaqos/core/detail/launch.hpp>

// Sums and maxima over the lattice. Each team of threads leaves one partial result, and whichever
// team ends last combines them in a fixed order: one launch, and the same bits in every run.

namespace plaqos::detail {

struct PartialResults {
  static constexpr int capacity = 1 << 16;
  explicit PartialResults(const LatticeState& lattice)
      : partial(lattice.allocate("partial sums", capacity * sizeof(double))),
        teams_done(lattice.allocate("teams done", capacity * sizeof(int))),
        totals(lattice.allocate("sums", capacity * sizeof(double), Memory::pinned)) {}
  Buffer partial, teams_done, totals;
};

/// Maxima are of magnitudes, and a NaN counts as infinite so that no comparison hides it.
template <Combine How>
PLAQOS_INLINE double combined(double total, double term) {
  if constexpr (How == Combine::sum) {
    return total + term;
  } else {
    return std::isnan(term) ? std::numeric_limits<double>::infinity() : std::max(total, term);
  }
}

/// The largest magnitude of a real or imaginary part, as a term of a maximum.
PLAQOS_INLINE double largest_part(const ColourVector<double>& v, double largest = 0) {
  for (int c = 0; c < 3; ++c) {
    largest = combined<Combine::max>(largest, std::abs(v[c].re));
    largest = combined<Combine::max>(largest, std::abs(v[c].im));
  }
  return largest;
}

/// N running results, which Kokkos combines across a team in one pass.
template <Combine How, int N>
struct Totals {
  std::array<double, N> values;

  PLAQOS_INLINE void operator+=(const Totals& terms) {
    PLAQOS_UNROLL
    for (int k = 0; k < N; ++k) values[k] = combined<How>(values[k], terms.values[k]);
  }
};

template <Combine How, int N, class Terms, class Finish>
struct ReduceChunks {
  static constexpr int team_size =
      std::is_same_v<Space, Kokkos::DefaultHostExecutionSpace> ? 1 : 256;
  using Policy = Kokkos::TeamPolicy<Space, Kokkos::LaunchBounds<256, 1>>;
  using Team = typename Policy::member_type;

  Terms terms;
  Finish finish;
  int length, chunks, chunk_length;
  volatile double* partial;  // other teams write it during the launch
  int* teams_done;

  PLAQOS_INLINE void operator()(const Team& team) const {
    const int segment = team.league_rank() / chunks;
    const int begin = team.league_rank() % chunks * chunk_length;
    const int end = std::min(length, begin + chunk_length);
    Totals<How, N> total{};
    for (int i = begin + team.team_rank(); i < end; i += team_size) total += {terms(segment, i)};
    combine_team(team, total);

    int is_last = 0;
    if (team.team_rank() == 0) {
      PLAQOS_UNROLL
      for (int k = 0; k < N; ++k) partial[team.league_rank() * N + k] = total.values[k];
      Kokkos::memory_fence();
      is_last = Kokkos::atomic_fetch_add(teams_done + segment, 1) == chunks - 1 ? 1 : 0;
      if (is_last != 0) Kokkos::memory_fence();
    }
    team.team_broadcast(is_last, 0);
    if (is_last != 0) combine_chunks(team, segment);
  }

  PLAQOS_INLINE void combine_chunks(const Team& team, int segment) const {
    Totals<How, N> total{};
    for (int chunk = team.team_rank(); chunk < chunks; chunk += team_size) {
      Totals<How, N> term;
      PLAQOS_UNROLL
      for (int k = 0; k < N; ++k) term.values[k] = partial[(segment * chunks + chunk) * N + k];
      total += term;
    }
    combine_team(team, total);
    if (team.team_rank() != 0) return;
    teams_done[segment] = 0;
    finish(segment, total.values);
  }

  PLAQOS_INLINE static void combine_team(const Team& team, Totals<How, N>& total) {
    if constexpr (team_size > 1) team.team_reduce(Kokkos::Sum<Totals<How, N>>(total));
  }
};

/// On this rank alone, and without waiting: combines the N doubles of `terms(segment, i)` over
/// i < length, and has one thread call `finish(segment, results)`. `terms` is called once for each
/// (segment, i), and may also write fields.
template <Combine How, int N, class Terms, class Finish>
void reduce_on_device(const LatticeState& lattice, const char* label, int segments, int length,
                      const Terms& terms, const Finish& finish) {
  using Kernel = ReduceChunks<How, N, Terms, Finish>;
  constexpr int most_chunks = 1024;  // enough teams to fill a GPU
  constexpr int granule = 256;
  const int granules = (length + granule - 1) / granule;
  const int allowed = std::min(most_chunks, PartialResults::capacity / (segments * N));
  const int chunk_length = (granules + allowed - 1) / allowed * granule;
  const int chunks = (length + chunk_length - 1) / chunk_length;

  const PartialResults& memory = lattice.workspace<PartialResults>();
  const typename Kernel::Policy policy(lattice.queue.state().space, segments * chunks,
                                       Kernel::team_size);
  Kokkos::parallel_for(label, light_weight(policy),
                       Kernel{terms, finish, length, chunks, chunk_length,
                              memory.partial.data<double>(), memory.teams_done.data<int>()});
}

template <int N>
struct HandToHost {
  std::array<double, N>* totals;

  PLAQOS_INLINE void operator()(int segment, const std::array<double, N>& results) const {
    totals[segment] = results;
  }
};

/// The same, for the host: results[segment * N + k] combines terms(segment, i)[k].
template <Combine How, int N, class Terms>
void reduce_locally(const LatticeState& lattice, const char* label, int length, const Terms& terms,
                    std::span<double> results) {
  const Buffer& totals = lattice.workspace<PartialResults>().totals;
  reduce_on_device<How, N>(lattice, label, static_cast<int>(results.size()) / N, length, terms,
                           HandToHost<N>{totals.data<std::array<double, N>>()});
  lattice.queue.wait("plaqos: read sums");
  std::copy_n(totals.data<double>(), results.size(), results.begin());
}

/// The same over all ranks.
template <Combine How, int N, class Terms>
void reduce(const LatticeState& lattice, const char* label, int length, const Terms& terms,
            std::span<double> results) {
  reduce_locally<How, N>(lattice, label, length, terms, results);
  lattice.comm.combine(How, results);
}

/// The same for a single segment.
template <Combine How, int N, class Terms>
std::array<double, N> reduce(const LatticeState& lattice, const char* label, int length,
                             const Terms& terms) {
  std::array<double, N> results{};
  reduce<How, N>(lattice, label, length, terms, results);
  return results;
}

}  // namespace plaqos::detail

template <plaqos::detail::Combine How, int N>
struct Kokkos::reduction_identity<plaqos::detail::Totals<How, N>> {
  PLAQOS_INLINE static plaqos::detail::Totals<How, N> sum() { return {}; }
};
