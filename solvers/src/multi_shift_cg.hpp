#pragma once

#include <plaqos/operators/detail/dirac.hpp>
#include <span>
#include <vector>

namespace plaqos::detail {

struct ShiftedGoal {
  /// For the iterated residual of each system, relative to |c|.
  double residual;
  int max_iterations;
  /// The lowest in which the operator is applied.
  Precision precision;
};

/// Conjugate gradients on (A + shift) y = c for shifts that ascend from 0, in one Krylov space. c
/// is one source. y is zero at first, with a source for each shift, in the precision of the
/// arithmetic. Returns each shift's iterations. No true residual is computed: the caller checks and
/// refines.
std::vector<int> multi_shift_cg(LinearOperator& a, const FieldSpan& y, const FieldSpan& c,
                                std::span<const double> shifts, const ShiftedGoal& goal);

/// y += alpha p, and then p = zeta r + beta p
struct ShiftedStep {
  double alpha, beta, zeta;
};

/// Takes a step on each of the first sources of y and p, in one pass over memory. r is one source.
void update_shifted(const FieldSpan& y, const FieldSpan& p, const FieldSpan& r,
                    std::span<const ShiftedStep> steps);

}  // namespace plaqos::detail
