#pragma once

#include <plaqos/comm/detail/communicator.hpp>
#include <plaqos/core/detail/require.hpp>

namespace plaqos::detail {

/// Throws unless all ranks pass the same phases of modulus 1, and removes their rounding from it.
inline BoundaryPhases checked_phases(const Communicator& comm, BoundaryPhases phases) {
  for (int mu = 0; mu < 4; ++mu) {
    const std::string name = text("the boundary phase in ", direction_name(mu));
    comm.require_shared(name, {phases[mu].real(), phases[mu].imag()});
    require(std::abs(std::abs(phases[mu]) - 1) < 1e-12, name, " must have modulus 1, not ",
            std::abs(phases[mu]));
    phases[mu] /= std::abs(phases[mu]);
  }
  return phases;
}

}  // namespace plaqos::detail
