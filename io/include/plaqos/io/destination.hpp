#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <string>

namespace plaqos {

class Destination;
class Lattice;

namespace detail {
class DestinationState;

/// That of a write that is given only a path.
Destination replacing(const std::string& path, const Lattice& lattice);
}  // namespace detail

/// What a write does about a file that has its name already.
enum class OnExisting { refuse, replace };

/// Where a result will go, settled before the work that makes it. `write_gauge` and `write_npy`
/// take one in place of a path, for a field on the same ranks.
class Destination {
 public:
  /// Collective, and creates nothing yet. `refuse` also spares a file that appears during the work
  /// or the write.
  explicit Destination(const std::string& path, OnExisting on_existing = OnExisting::refuse,
                       MPI_Comm comm = MPI_COMM_WORLD);
  // A move is a copy, so that no handle is ever empty.
  Destination(const Destination&) = default;
  Destination& operator=(const Destination&) = default;

  /// Collective. Throws what a write of so many bytes would throw for its name, its permissions or
  /// the disk. Else it holds that space until the write, in a file without a name.
  void reserve(std::int64_t bytes);

  // These are local.
  const std::string& path() const;
  /// The name of the file while it is incomplete, the same on every rank. The library installs no
  /// signal handler; a program's own may `unlink` this.
  const std::string& temporary_path() const;

  // Not public, like everything that names `detail`.
  detail::DestinationState& state() { return *state_; }

 private:
  std::shared_ptr<detail::DestinationState> state_;
};

/// Throws what a write to `path` would throw for its name or permissions, and changes nothing.
void require_writable(const std::string& path, MPI_Comm comm = MPI_COMM_WORLD);

}  // namespace plaqos
