#pragma once

#include <optional>
#include <plaqos/solvers/solve.hpp>

namespace plaqos::detail {

/// What each rank may still take: most of what is free, and no more than the caller's limit.
double usable_bytes(const LatticeState& lattice, std::optional<double> most_bytes);

/// A bound on the work space of `solve` for each source of a batch, on one rank.
double work_bytes(const DiracOperator& dirac, const SolveOptions& options);

/// How many of `sources`, which take `each` bytes, to solve together. Throws if the caller's limit
/// is too small for one.
int batch_that_fits(const LatticeState& lattice, int sources, double each,
                    std::optional<double> most_bytes);

/// For messages.
std::string gigabytes(double bytes);

}  // namespace plaqos::detail
