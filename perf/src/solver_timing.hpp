#pragma once

#include "harness.hpp"

namespace plaqos::perf {

/// Runs, as the benchmark's body, a fixed number of iterations of the CG that `solve` uses on
/// `dirac`, for a source on the even sites. Reliable updates count and the set-up does not.
double seconds_per_cg_iteration(benchmark::State& state, const DiracOperator& dirac,
                                const FermionField& source, SolvePrecision precision);

/// Times a whole solve, by CG unless another solver is named, as the benchmark's body, and adds the
/// counter solver_iterations.
void time_solution(benchmark::State& state, const DiracOperator& dirac, const FermionField& source,
                   SolveOptions options);

/// Of the lattice on which QUDA's whole jobs were timed.
inline constexpr int job_sweeps = 300;

/// Thermalised at beta = 6.0. A CPU makes only a few of the sweeps.
GaugeField quenched_gauge(const Lattice& lattice, int sweeps = 200);

/// In which the operator is applied.
Precision storage_of(SolvePrecision precision);

}  // namespace plaqos::perf
