#pragma once

#include <algorithm>
#include <limits>
#include <plaqos/comm/detail/queued_sum.hpp>
#include <plaqos/core/colour.hpp>
#include <plaqos/core/detail/teams.hpp>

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

/// N running results, which a team combines in one pass.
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
  static constexpr int threads = 256, stride = team_parts(threads);

  Terms terms;
  Finish finish;
  int first_segment, length, chunks, chunk_length;
  volatile double* partial;  // other teams write it during the launch
  int* teams_done;

  PLAQOS_INLINE void operator()(const Team& team) const {
    const int segment = team.league_rank() / chunks;
    const int begin = team.league_rank() % chunks * chunk_length;
    const int end = std::min(length, begin + chunk_length);
    const Totals<How, N> total = team_sum<threads>(team, [&](int part) {
      Totals<How, N> own{};
      for (int i = begin + part; i < end; i += stride) own += {terms(first_segment + segment, i)};
      return own;
    });

    if (chunks == 1) {
      if (team.team_rank() == 0) finish(first_segment + segment, total.values);
      return;
    }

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
    const Totals<How, N> total = team_sum<threads>(team, [&](int part) {
      Totals<How, N> own{};
      for (int chunk = part; chunk < chunks; chunk += stride) {
        Totals<How, N> term;
        PLAQOS_UNROLL
        for (int k = 0; k < N; ++k) term.values[k] = partial[(segment * chunks + chunk) * N + k];
        own += term;
      }
      return own;
    });
    if (team.team_rank() != 0) return;
    teams_done[segment] = 0;
    finish(first_segment + segment, total.values);
  }
};

/// On this rank alone, and without waiting: combines the N doubles of `terms(segment, i)` over
/// i < length, and has one thread call `finish(segment, results)`. `terms` is called once for each
/// (segment, i), and may also write fields. A team takes a multiple of `granule` terms.
template <Combine How, int N, class Terms, class Finish>
void reduce_on_device(const LatticeState& lattice, const char* label, int segments, int length,
                      const Terms& terms, const Finish& finish, int granule = 256) {
  using Kernel = ReduceChunks<How, N, Terms, Finish>;
  constexpr int most_chunks = 1024;  // enough teams to fill a GPU
  constexpr int most_segments = PartialResults::capacity / N;
  const int granules = (length + granule - 1) / granule;
  const int allowed = std::clamp(most_segments / std::max(segments, 1), 1, most_chunks);
  const int chunk_length = (granules + allowed - 1) / allowed * granule;
  const int chunks = (length + chunk_length - 1) / chunk_length;
  const PartialResults& memory = lattice.workspace<PartialResults>();
  for (int first = 0; first < segments; first += most_segments) {
    launch_whole_teams<Kernel::threads, 1>(
        lattice.queue, label, std::min(most_segments, segments - first) * chunks,
        Kernel{terms, finish, first, length, chunks, chunk_length, memory.partial.data<double>(),
               memory.teams_done.data<int>()});
  }
}

template <int N>
struct HandToHost {
  std::array<double, N>* totals;

  PLAQOS_INLINE void operator()(int segment, const std::array<double, N>& results) const {
    totals[segment] = results;
  }
};

/// The same into pinned memory, which serves until the next sum: entry segment * N + k combines
/// terms(segment, i)[k]. It is only queued.
template <Combine How, int N, class Terms>
std::span<double> queue_reduction(const LatticeState& lattice, const char* label, int segments,
                                  int length, const Terms& terms, int granule = 256) {
  const std::size_t count = std::size_t{N} * segments;
  Buffer& totals = lattice.workspace<PartialResults>().totals;
  if (totals.bytes() < count * sizeof(double)) {
    totals = Buffer(lattice.queue, "sums", count * sizeof(double), Memory::pinned);
  }
  reduce_on_device<How, N>(lattice, label, segments, length, terms,
                           HandToHost<N>{totals.data<std::array<double, N>>()}, granule);
  return {totals.data<double>(), count};
}

/// The same for the host.
template <Combine How, int N, class Terms>
void reduce_locally(const LatticeState& lattice, const char* label, int length, const Terms& terms,
                    std::span<double> results, int granule = 256) {
  const std::span<const double> totals = queue_reduction<How, N>(
      lattice, label, static_cast<int>(results.size()) / N, length, terms, granule);
  lattice.queue.wait("plaqos: read sums");
  std::ranges::copy(totals, results.begin());
}

/// The same over all ranks, with the `meanwhile` of `combine_queued`.
template <Combine How, int N, class Terms>
void reduce(const LatticeState& lattice, const char* label, int length, const Terms& terms,
            std::span<double> results, const std::function<void()>& meanwhile = {}) {
  const std::span<double> totals =
      queue_reduction<How, N>(lattice, label, static_cast<int>(results.size()) / N, length, terms);
  combine_queued(lattice, How, totals, meanwhile);
  std::ranges::copy(totals, results.begin());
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
