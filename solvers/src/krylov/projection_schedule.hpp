#pragma once

#include "standings.hpp"

namespace plaqos::detail {

/// When deflated CG takes the low modes out of a source's residual again. Rounding puts a little
/// back, which matters once the rest has fallen far, or shows as digits that take too long.
class ProjectionSchedule {
 public:
  explicit ProjectionSchedule(double iterations_per_digit)
      : patience_(1.25 * iterations_per_digit * digits_between_updates(iterations_per_digit) + 3) {}

  /// A reliable update costs about five iterations. Where digits come quickly, the system is so
  /// well conditioned that 16 bits carry more than one.
  static double digits_between_updates(double iterations_per_digit) {
    return iterations_per_digit < 100 ? 2.5 : 1;
  }

  bool is_due(const Standing& now) const {
    return now.iterations >= now.update_at ||
           (now.residual < after_fall * projected_ && now.residual > worth_above * now.goal);
  }

  /// With poor modes, little is gained from one projection to the next. Waiting ever longer leaves
  /// CG to deal with them.
  void record_projection(const Standing& before, double residual) {
    if (before.iterations >= before.update_at)
      patience_ *= residual < good_fall * projected_ ? 1.1 : 4;
    projected_ = residual;
  }

  /// After each reliable update.
  void set_deadline(Standing& now) const {
    now.update_at = static_cast<int>(std::min(now.iterations + patience_, 1.0 * INT_MAX));
  }

 private:
  // Of squared residuals.
  static constexpr double after_fall = 1e-9, worth_above = 1e3, good_fall = 0.1;

  double patience_;
  double projected_ = 0;
};

}  // namespace plaqos::detail
