#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <plaqos/operators/dirac_operator.hpp>
#include <plaqos/solvers/report.hpp>

namespace plaqos {

/// The precision of the iterations. The solution and its residual are double in every case.
/// `automatic` is the fastest on this back end, and falls back to double if it stalls.
enum class SolvePrecision { automatic, double_only, double_single, double_half };

enum class Accuracy {
  /// Also brings `slice_residual` to `slice_tolerance`, however steeply the solution falls in time.
  every_slice,
  /// For a solution of which only the norm matters, as in a preconditioner.
  whole_lattice
};

/// It has a floor, below which lie only rounding errors.
constexpr double slice_tolerance(double tolerance) { return std::max(30 * tolerance, 1e-12); }

struct SolveOptions {
  /// For |b - M x| / |b| of each source.
  double tolerance = 1e-10;
  /// For each source.
  int max_iterations = 50'000;
  Solver solver = Solver::automatic;
  SolvePrecision precision = SolvePrecision::automatic;
  /// Called on each rank after each iteration, with the iterations so far and an estimate of the
  /// worst relative residual, which rises again when far time slices are taken up. Sources are
  /// solved up to twelve at a time, and each batch counts from 0. If any rank answers `stop`, the
  /// solve returns what it has reached. With a callback the host waits for the GPU in every
  /// iteration, which slows a small lattice; the result is the same.
  std::function<Progress(int iterations, double residual)> progress{};
  Accuracy accuracy = Accuracy::every_slice;
  /// Calls `progress` only after every so many iterations, which spares most of its waits.
  int progress_every = 1;
  /// The most device memory to take on each rank for work space and set-ups. What is free there is
  /// a limit too. Batches shrink to fit.
  std::optional<double> most_bytes{};
  /// Groups of so many ranks each take a copy of the operator and a share of the sources, and send
  /// each other nothing while they solve. It must divide the number of ranks. Fields and the report
  /// are as without it, but `progress` hears of its own rank's group. If absent, all ranks share
  /// the sites.
  std::optional<int> ranks_per_lattice{};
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

/// Solves with a staggered operator, or a `Deflated` one, at each of `masses` in place of its own.
/// The solution and the report hold an entry for each source and mass, with the mass running
/// fastest. `Solver::cg` is multi-shift CG here, and `automatic` is that or deflation, whichever
/// counts show to be cheaper.
[[nodiscard]] SolveResult solve_masses(const DiracOperator& dirac, const FermionField& source,
                                       const std::vector<double>& masses,
                                       const SolveOptions& options = {});

}  // namespace plaqos
