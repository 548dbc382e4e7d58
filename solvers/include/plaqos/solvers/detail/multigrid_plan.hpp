#pragma once

#include <plaqos/operators/coarse/detail/level_shape.hpp>
#include <plaqos/solvers/multigrid.hpp>

namespace plaqos::detail {

/// `options` with every choice made. Throws on every rank if they are out of range, differ between
/// ranks, or do not fit the lattice.
MultigridOptions plan_multigrid(const LatticeState& lattice, MultigridOptions options);

}  // namespace plaqos::detail
