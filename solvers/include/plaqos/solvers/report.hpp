#pragma once

#include <string_view>
#include <vector>

namespace plaqos {

/// Every Krylov method takes every operator.
enum class Solver {
  /// What a `Multigrid` or a `Deflated` is set up for. For the caller's own operators, what
  /// custom_operator.hpp says. Others start with CG, or with BiCGStab if Wilson without a twist,
  /// and turn to deflation or multigrid once counts show that its set-up will pay, and it fits.
  automatic,
  cg,        ///< on the normal equations, unless the even-odd form is positive already
  bicgstab,  ///< seldom converges at a light twisted mass
  gcr,       ///< restarted every ten iterations
  /// For Wilson operators on one flavour; it counts outer iterations. Unless the operator is a
  /// `Multigrid`, each call does the default set-up.
  multigrid,
  /// CG without the lowest modes. Unless the operator is a `Deflated`, each call finds as many as
  /// suit its sources.
  deflated
};

enum class StopReason {
  converged,        ///< the true residual meets the tolerance, and every time slice its own
  iteration_limit,  ///< `max_iterations` ran out first
  stagnated,        ///< the residual stopped falling: rounding, or an unsuitable method
  breakdown,        ///< the method cannot go on, as when the operator is singular
  interrupted       ///< the caller's `progress` asked to stop
};

/// What a `progress` callback answers.
enum class Progress { go_on, stop };

/// A phrase for people.
std::string_view describe(StopReason reason);

struct SourceReport {
  StopReason reason = StopReason::converged;
  int iterations = 0;
  /// |b - M x| / |b| of the solution returned, recomputed in double precision; 0 for a zero source.
  double true_residual = 0;
  /// The largest |b - M x| / |x| of any one time slice, over the |b| / |x| of the whole lattice. It
  /// estimates the relative error of the worst slice, and is at most 1.
  double slice_residual = 0;
};

struct SolveReport {
  /// True only if every source converged.
  bool converged = true;
  /// That of the first source that did not converge.
  StopReason reason = StopReason::converged;
  /// The largest of any source.
  int iterations = 0;
  double true_residual = 0;
  double seconds = 0;
  std::vector<SourceReport> sources{};
  double slice_residual = 0;
  /// The method that ran last.
  Solver solver = Solver::automatic;
  /// The modes that it deflated.
  int modes = 0;
  /// The part of `seconds` that went into a set-up of this call's own.
  double setup_seconds = 0;
  /// The most sources that were solved together.
  int batch = 0;
};

}  // namespace plaqos
