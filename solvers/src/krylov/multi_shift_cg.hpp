#pragma once

#include <plaqos/operators/detail/linear_operator.hpp>
#include <plaqos/solvers/detail/watcher.hpp>
#include <span>
#include <vector>

namespace plaqos::detail {

struct ShiftedGoal {
  /// For the iterated residual of each system, relative to |c|.
  double residual;
  int max_iterations;
  /// The lowest in which the operator is applied.
  Precision precision;
  /// The iteration ends once fewer systems than this are short of their residual.
  int fewest_systems;
  /// It hears of the residual of the lightest system.
  Watcher& watcher;
};

/// Conjugate gradients on (A + shift) y = c in one Krylov space, for shifts of which the least is
/// 0. c is one source. y is double precision and zero at first, with a source for each shift.
/// Returns each shift's iterations. No true residual is computed: the caller checks and refines.
std::vector<int> multi_shift_cg(const LinearOperator& a, const FieldSpan& y, const FieldSpan& c,
                                std::span<const double> shifts, const ShiftedGoal& goal);

}  // namespace plaqos::detail
