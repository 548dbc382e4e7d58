#pragma once

#include <plaqos/operators/detail/linear_operator.hpp>
#include <plaqos/solvers/detail/watcher.hpp>
#include <span>

// Krylov methods know only LinearOperators. Each advances any number of sources together, every one
// with its own coefficients. c and y are double precision, y starts from zero, and |c| is near 1
// or below, within the range of single precision. Each takes all its memory first, and then
// iterates inside a profiling region whose name starts with "plaqos::iterate".

namespace plaqos::detail {

/// A y = c
struct KrylovSystem {
  const LinearOperator& a;
  FieldSpan y, c;
  /// Approximates A⁻¹, in the goal's precision. Null if there is none.
  const LinearOperator* preconditioner = nullptr;
  /// For CG on a positive A: its inverse on some low modes, and what a digit should take without.
  const LinearOperator* low_modes = nullptr;
  double iterations_per_digit = 0;
  /// For plain CG on a positive A: what each source adds to it, if not empty.
  std::span<const double> shifts{};
};

/// `replayed` is a promise that the operator does nothing but queue kernels, always the same.
enum class Launches { one_by_one, replayed };

struct KrylovGoal {
  /// For |c - A y| of each source.
  std::vector<double> residual;
  std::vector<int> max_iterations;
  /// In which the operator is applied inside the iteration.
  Precision precision;
  /// If not null, it hears of each iteration.
  Watcher* watcher = nullptr;
  /// Of GCR: the iterations between restarts, each of which keeps two fields, and those that it may
  /// take to halve a residual.
  int cycle_length = 10, patience = 1500;
  Launches launches = Launches::one_by_one;
};

struct KrylovResult {
  std::vector<int> iterations;
  std::vector<StopReason> reason;
};

using KrylovMethod = KrylovResult(const KrylovSystem& system, const KrylovGoal& goal);

/// Conjugate gradients with reliable updates. Unless A is positive, they run on A A† z = c, and a
/// preconditioner must be linear and have an adjoint.
KrylovMethod conjugate_gradient;

/// For any A, and a linear preconditioner. It restarts after a breakdown, and gives up once the
/// residual has long stopped falling. An iteration applies A twice.
KrylovMethod bicgstab;

/// Restarted generalised conjugate residuals, for any A and any preconditioner.
KrylovMethod flexible_gcr;

}  // namespace plaqos::detail
