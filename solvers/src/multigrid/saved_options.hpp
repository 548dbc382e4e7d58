#pragma once

#include <plaqos/solvers/multigrid.hpp>

namespace plaqos::detail {

/// Options with every choice filled in, as a file keeps them.
std::vector<double> as_numbers(const MultigridOptions& options);

/// The reverse. Blocks that do not fit `lattice` give way to the default ones.
MultigridOptions saved_options(const LatticeState& lattice, const std::vector<double>& numbers);

}  // namespace plaqos::detail
