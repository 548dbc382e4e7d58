#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <plaqos/core/queue.hpp>
#include <plaqos/core/types.hpp>
#include <span>

namespace plaqos {

namespace detail {
class LatticeState;
}

/// How halo messages reach MPI.
enum class Transport {
  automatic,  ///< `direct` where MPI is known to read device memory, else `staged`
  direct,     ///< MPI gets device pointers
  staged      ///< through pinned host memory; a rank's messages to itself go that way too
};

struct LatticeOptions {
  /// Ranks in each direction, which fill it in their own order with x fastest. If absent, the grid
  /// and the order with the least surface between nodes, and then inside them.
  std::optional<Coordinates> grid{};
  /// Directions that take the halo path even with one rank, for tests and timing.
  std::array<bool, 4> force_halo{};
  Transport transport = Transport::automatic;
  /// Where kernels run. If absent, on Kokkos's default instance.
  std::optional<Queue> queue{};
};

/// A four-dimensional lattice, split evenly over the ranks of a communicator. Copies are handles on
/// the same lattice. Calls on a lattice and on what lives on it are collective unless they say
/// otherwise, and must come from one thread at a time.
class Lattice {
 public:
  /// Duplicates `comm`. Extents must be even. The grid must divide them and leave an even local x
  /// extent; if it does not, the error names one that does.
  explicit Lattice(const Coordinates& extents, MPI_Comm comm = MPI_COMM_WORLD,
                   const LatticeOptions& options = {});
  // A move is a copy, so that no handle is ever empty.
  Lattice(const Lattice&) = default;
  Lattice& operator=(const Lattice&) = default;

  // These are local.
  const Coordinates& extents() const;
  const Coordinates& grid() const;
  const Coordinates& local_extents() const;
  /// The global coordinates of this rank's first site.
  const Coordinates& origin() const;
  std::int64_t volume() const;
  std::int64_t local_volume() const;
  int rank() const;
  const Queue& queue() const;
  /// `direct` or `staged`; empty if no halo passes through MPI.
  std::optional<Transport> transport() const;
  /// The lattice's ranks, for the caller's own messages: the library sends none on it. It is good
  /// for as long as the lattice is.
  MPI_Comm communicator() const;

  /// Sums over the ranks, with the same bits on each. The last replaces its values.
  double sum(double value) const;
  std::complex<double> sum(std::complex<double> value) const;
  void sum(std::span<double> values) const;

  /// True if fields of the two can be mixed: the same extents, ranks, halos and queue. Local.
  bool operator==(const Lattice& other) const;

  // Not public, like everything that names `detail`.
  const detail::LatticeState& state() const { return *state_; }

 private:
  std::shared_ptr<const detail::LatticeState> state_;
};

}  // namespace plaqos
