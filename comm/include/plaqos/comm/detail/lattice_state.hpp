#pragma once

#include <map>
#include <plaqos/comm/detail/communicator.hpp>
#include <plaqos/comm/detail/rank_grid.hpp>
#include <plaqos/comm/lattice.hpp>
#include <plaqos/core/detail/buffer.hpp>
#include <plaqos/core/detail/geometry.hpp>
#include <typeindex>
#include <vector>

namespace plaqos::detail {

/// What the copies of a Lattice share.
class LatticeState {
 public:
  LatticeState(const Coordinates& extents, MPI_Comm communicator, const LatticeOptions& options);

  Communicator comm;
  Duplicate callers_comm;
  Queue queue;
  Transport transport;  ///< not automatic
  RankGrid grid;
  Geometry geometry{};

  /// The rank `steps` further along direction `mu`.
  int neighbour(int mu, int steps) const;
  /// The same along all four.
  int neighbour(const Coordinates& steps) const;

  /// Zeroed memory. Collective: if it fails on one rank, all throw.
  Buffer allocate(const std::string& label, std::size_t bytes,
                  Memory memory = Memory::device) const;

  /// Replaces `buffer` if it has fewer than `bytes`. Collective.
  void grow(Buffer& buffer, const char* label, std::size_t bytes,
            Memory memory = Memory::device) const {
    if (buffer.bytes() < bytes) buffer = allocate(label, bytes, memory);
  }

  /// A workspace `T(*this, key...)`, made when first asked for and kept as long as the lattice.
  template <class T, class... Key>
  T& workspace(Key... key) const {
    std::shared_ptr<void>& entry = workspaces_[{typeid(T), {static_cast<std::int64_t>(key)...}}];
    if (!entry) entry = std::make_shared<T>(*this, key...);
    return *static_cast<T*>(entry.get());
  }

  bool matches(const LatticeState& other) const;

 private:
  using WorkspaceKey = std::pair<std::type_index, std::array<std::int64_t, 4>>;
  mutable std::map<WorkspaceKey, std::shared_ptr<void>> workspaces_;
};

/// A copy of `table` in device memory.
template <class T>
Buffer upload(const LatticeState& lattice, const char* label, const std::vector<T>& table) {
  Buffer buffer = lattice.allocate(label, table.size() * sizeof(T));
  copy_bytes(lattice.queue, buffer.data(), Memory::device, table.data(), Memory::host,
             buffer.bytes());
  lattice.queue.wait("plaqos: upload a table of sites");
  return buffer;
}

/// Throws unless fields of the two can be mixed. `what` names the two.
void require_same_lattice(const LatticeState& a, const LatticeState& b, const char* what);

}  // namespace plaqos::detail
