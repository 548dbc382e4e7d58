#pragma once

#include <plaqos/comm/detail/lattice_state.hpp>

namespace plaqos::detail {

/// Throws unless all ranks pass the same seed. It goes in halves, which a double holds exactly.
inline void require_shared_seed(const Lattice& lattice, std::uint64_t seed) {
  lattice.state().comm.require_shared("the seed", {seed >> 32, seed & 0xFFFFFFFFU});
}

}  // namespace plaqos::detail
