#pragma once

#include "harness.hpp"

namespace plaqos::perf {

/// Runs, as the benchmark's body, a fixed number of iterations of the CG that `solve` uses on
/// `dirac`, for a source on the even sites. Reliable updates count and the set-up does not.
double seconds_per_cg_iteration(benchmark::State& state, const DiracOperator& dirac,
                                const FermionField& source, SolvePrecision precision);

/// In which the operator is applied.
Precision storage_of(SolvePrecision precision);

}  // namespace plaqos::perf
