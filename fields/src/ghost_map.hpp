#pragma once

#include <plaqos/comm/detail/lattice_state.hpp>

namespace plaqos::detail {

/// Numbers the ghosts of a box halo, block by block. A block is the part of the halo that one other
/// rank holds, so all of them travel at once, however deep the halo. A workspace of the lattice.
struct GhostMap {
  struct Block {
    int first, ghosts;  ///< padded
    int to, from;
  };

  /// The depth is 0 in a direction without a halo.
  GhostMap(const LatticeState& lattice, int x_depth, int y_depth, int z_depth, int t_depth);

  int ghosts() const { return blocks.back().first + blocks.back().ghosts; }

  /// Those that lie along x alone come first.
  std::vector<Block> blocks;
  int x_blocks = 0;
  /// This rank's sites and their halo.
  Geometry box{};
  /// For each site of that box, its ghost's number. This rank's first site has entry `first_site`.
  Buffer numbers;
  int first_site = 0;
  /// For each ghost of another rank, our site that fills it, or -1 for padding.
  Buffer sent_sites;
};

}  // namespace plaqos::detail
