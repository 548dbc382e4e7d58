#pragma once

#include <plaqos/solvers/solve.hpp>

namespace plaqos {

/// Which residual a multi-shift solve holds to its tolerance.
enum class ShiftResiduals {
  /// The true one, in double precision. Each shift that misses is refined.
  recomputed,
  /// That of the shared iterations, with nothing after them, as suits a force. Mixed precision then
  /// solves for an operator that is rounded. The report has no residuals: they are NaN.
  iterated
};

struct MultiShiftOptions {
  /// For the relative residual of each shifted system.
  double tolerance = 1e-10;
  /// For each shift: the iterations that it shares with the others, and those that refine it.
  int max_iterations = 50'000;
  SolvePrecision precision = SolvePrecision::automatic;
  /// As in `SolveOptions`. The count runs on from the shared iterations of a batch through those
  /// that refine its shifts, and the residual is that of the lightest shift being worked on.
  std::function<Progress(int iterations, double residual)> progress{};
  Accuracy accuracy = Accuracy::every_slice;
  /// If not empty, one for each shift, in place of `tolerance`.
  std::vector<double> tolerances{};
  /// As in `SolveOptions`.
  std::optional<double> most_bytes{};
  ShiftResiduals residuals = ShiftResiduals::recomputed;
  /// As in `SolveOptions`.
  std::optional<int> ranks_per_lattice{};
};

/// Solves (A + shift) x = b for all shifts at once. With B the operator, or for a source on one
/// parity its Schur form, A is B if that is positive, and else B† B. For a staggered operator it is
/// 4m² - D² either way. Shifts come in any order and may repeat. They must not be negative, but
/// for a staggered operator on one parity only 4m² + shift must not.
///
/// The solution covers the same sites. It and the report hold an entry for each source and shift,
/// with the shift running fastest. Bad input, a NaN included, throws. A solve that does not
/// converge returns: see the report.
[[nodiscard]] SolveResult solve_multi_shift(const DiracOperator& dirac, const FermionField& source,
                                            const std::vector<double>& shifts,
                                            const MultiShiftOptions& options = {});

}  // namespace plaqos
