#pragma once

#include <chrono>
#include <plaqos/solvers/solve.hpp>

// How `solve` and `solve_multi_shift` begin and end.

namespace plaqos::detail {

/// Or masses, in one call.
inline constexpr std::size_t most_shifts = 1 << 10;

/// Throws unless the source suits the operator, and all ranks have the same sensible options.
void require_problem(const DiracOperator& dirac, const FermionField& source,
                     const SolveOptions& options);

/// Throws if the solution has overflowed, and sums up the reports of single sources.
SolveResult make_result(FermionField solution, SolveReport report,
                        std::chrono::steady_clock::time_point start);

}  // namespace plaqos::detail
