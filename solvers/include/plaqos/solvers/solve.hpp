#pragma once

#include <functional>
#include <plaqos/operators/dirac_operator.hpp>
#include <plaqos/solvers/report.hpp>

namespace plaqos {

/// Every Krylov method takes every operator.
enum class Solver {
  /// Multigrid for a `Multigrid`. BiCGStab for other Wilson operators without a twist, and CG if it
  /// fails. For the caller's own operators, what custom_operator.hpp says. Else CG.
  automatic,
  cg,        ///< on the normal equations, unless the even-odd form is positive already
  bicgstab,  ///< seldom converges at a light twisted mass
  gcr,       ///< restarted every ten iterations
  /// For Wilson operators on one flavour; it counts outer iterations. Unless the operator is a
  /// `Multigrid`, each call does the default set-up.
  multigrid
};

/// The precision of the iterations. The solution and its residual are double in every case.
/// `automatic` is the fastest on this back end, and falls back to double if it stalls.
enum class SolvePrecision { automatic, double_only, double_single, double_half };

struct SolveOptions {
  /// For |b - M x| / |b| of each source.
  double tolerance = 1e-10;
  /// For each source.
  int max_iterations = 50'000;
  Solver solver = Solver::automatic;
  SolvePrecision precision = SolvePrecision::automatic;
  /// Called on each rank after each iteration, with the iterations so far and an estimate of the
  /// worst relative residual. Sources are solved twelve at a time, and each batch counts from 0.
  /// If any rank answers `stop`, the solve returns what it has reached. With a callback the host
  /// waits for the GPU in every iteration, which slows a small lattice; the result is the same.
  std::function<Progress(int iterations, double residual)> progress{};
};

struct SolveResult {
  FermionField solution;  ///< in double precision; from `solve`, on all sites
  SolveReport report;
};

/// Solves M x = b for each source, starting from zero. A source on one parity is zero on the other.
/// Bad input, a NaN included, throws. A solve that does not converge returns: see the report.
[[nodiscard]] SolveResult solve(const DiracOperator& dirac, const FermionField& source,
                                const SolveOptions& options = {});

/// The same, starting from `guess`.
[[nodiscard]] SolveResult solve(const DiracOperator& dirac, const FermionField& source,
                                const FermionField& guess, const SolveOptions& options = {});

}  // namespace plaqos
