#pragma once

#include <string_view>
#include <vector>

namespace plaqos {

enum class StopReason {
  converged,        ///< the true residual meets the tolerance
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
  std::vector<SourceReport> sources;
};

}  // namespace plaqos
