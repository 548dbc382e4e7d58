#pragma once

#include <algorithm>
#include <limits>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/colour.hpp>
#include <plaqos/core/detail/launch.hpp>

// Sums and maxima over the lattice. Each team of threads writes one partial result into pinned
// memory and the host adds them in order: one launch, and the same bits in every run.

namespace plaqos::detail {

struct PartialResults {
  static constexpr int capacity = 1 << 16;
  explicit PartialResults(const LatticeState& lattice)
      : buffer(lattice.allocate("partial sums", capacity * sizeof(double), Memory::pinned)) {}
  Buffer buffer;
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

template <Combine How, int N, class Terms>
struct ReduceChunks {
  static constexpr int team_size =
      std::is_same_v<Space, Kokkos::DefaultHostExecutionSpace> ? 1 : 256;
  using Policy = Kokkos::TeamPolicy<Space, Kokkos::LaunchBounds<256, 1>>;

  Terms terms;
  int length, chunks, chunk_length;
  double* partial;

  PLAQOS_INLINE void operator()(const typename Policy::member_type& team) const {
    const int segment = team.league_rank() / chunks;
    const int begin = team.league_rank() % chunks * chunk_length;
    const int end = std::min(length, begin + chunk_length);
    std::array<double, N> total{};
    for (int i = begin + team.team_rank(); i < end; i += team_size) {
      const std::array<double, N> term = terms(segment, i);
      PLAQOS_UNROLL
      for (int k = 0; k < N; ++k) total[k] = combined<How>(total[k], term[k]);
    }
    PLAQOS_UNROLL
    for (int k = 0; k < N; ++k) {
      double value = total[k];
      if constexpr (How == Combine::sum) {
        team.team_reduce(Kokkos::Sum<double>(value));
      } else {
        team.team_reduce(Kokkos::Max<double>(value));
      }
      if (team.team_rank() == 0) partial[team.league_rank() * N + k] = value;
    }
  }
};

/// On this rank alone: results[segment * N + k] combines terms(segment, i)[k] over i < length.
/// `terms` returns N doubles, is called once for each (segment, i), and may also write fields.
template <Combine How, int N, class Terms>
void reduce_locally(const LatticeState& lattice, const char* label, int length, const Terms& terms,
                    std::span<double> results) {
  using Kernel = ReduceChunks<How, N, Terms>;
  constexpr int most_chunks = 1024;  // enough teams to fill a GPU
  constexpr int granule = 256;
  const int segments = static_cast<int>(results.size()) / N;
  const int granules = (length + granule - 1) / granule;
  const int allowed = std::min(most_chunks, PartialResults::capacity / (segments * N));
  const int chunk_length = (granules + allowed - 1) / allowed * granule;
  const int chunks = (length + chunk_length - 1) / chunk_length;

  auto* partial = lattice.workspace<PartialResults>().buffer.data<double>();
  const typename Kernel::Policy policy(lattice.queue.state().space, segments * chunks,
                                       Kernel::team_size);
  Kokkos::parallel_for(label, light_weight(policy),
                       Kernel{terms, length, chunks, chunk_length, partial});
  lattice.queue.wait("plaqos: read partial sums");
  for (int segment = 0; segment < segments; ++segment) {
    for (int k = 0; k < N; ++k) {
      double total = 0;
      for (int chunk = 0; chunk < chunks; ++chunk) {
        total = combined<How>(total, partial[(segment * chunks + chunk) * N + k]);
      }
      results[segment * N + k] = total;
    }
  }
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
