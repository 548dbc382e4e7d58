#pragma once

#include <algorithm>
#include <numeric>
#include <plaqos/comm/detail/communicator.hpp>

// What the ranks learn of each other.

namespace plaqos::detail {

template <class T>
requires std::is_trivially_copyable_v<T> std::vector<T> from_each_rank(const Communicator& comm,
                                                                       const T& own) {
  std::vector<T> all(comm.size());
  MPI_Allgather(&own, sizeof(T), MPI_BYTE, all.data(), sizeof(T), MPI_BYTE, comm.handle());
  return all;
}

/// All ranks, with those of each node following each other. `nodes` is `Communicator::nodes`.
inline std::vector<int> ranks_by_node(const std::vector<int>& nodes) {
  std::vector<int> ranks(nodes.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  std::ranges::stable_sort(ranks, {}, [&](int rank) { return nodes[rank]; });
  return ranks;
}

}  // namespace plaqos::detail
