// Each direction is the preconditioned residual, made A-orthogonal to the last direction, and each
// step is the best one along it. Neither formula assumes anything of the preconditioner.

#include <plaqos/core/detail/precision.hpp>

#include "custom_system.hpp"
#include "krylov_updates.hpp"
#include "standings.hpp"

namespace plaqos::detail {
namespace {

class FlexibleCg {
 public:
  FlexibleCg(LinearOperator& a, LinearOperator& preconditioner, const FieldSpan& y,
             const FieldSpan& c, const KrylovGoal& goal)
      : a_(a),
        preconditioner_(preconditioner),
        y_(y),
        c_(c),
        standings_(goal, c),
        r_("flexible CG residual", c, Precision::float64),
        rounded_r_("flexible CG rounded residual", c, goal.precision),
        z_("flexible CG preconditioned residual", c, goal.precision),
        p_("flexible CG direction", c, goal.precision),
        ap_("flexible CG product", c, goal.precision) {
    reserve_for(a, c, goal.precision);
    preconditioner.reserve(z_.span);
  }

  KrylovResult run() {
    set_zero(y_);
    assign(r_.span, c_);
    const Region region("plaqos::iterate_flexible_cg");
    while (standings_.any_active()) {
      turn_direction();
      const bool is_due = take_step();
      if (standings_.report_progress() == Progress::stop || is_due) reliable_update();
    }
    return standings_.result();
  }

 private:
  void turn_direction() {
    assign(rounded_r_.span, r_.span);
    preconditioner_.apply(z_.span, rounded_r_.span, Dagger::no);
    Coefficients beta = dot(ap_.span, z_.span);
    for (int s = 0; s < c_.sources; ++s) {
      beta[s] = is_usable(beta[s] / curvature_[s]) ? -beta[s] / curvature_[s] : 0;
    }
    assign(p_.span, coefficients(1), z_.span, beta, p_.span);
  }

  /// True if a reliable update is due.
  bool take_step() {
    a_.apply(ap_.span, p_.span, Dagger::no);
    const Coefficients p_ap = dot(p_.span, ap_.span), p_r = dot(p_.span, r_.span);
    Coefficients alpha{};
    for (int s = 0; s < c_.sources; ++s) {
      curvature_[s] = standings_.is_active(s) ? p_ap[s].real() : 0;
      if (curvature_[s] > 0 && is_usable(p_r[s] / curvature_[s])) {
        alpha[s] = p_r[s] / curvature_[s];
      } else if (standings_.is_active(s)) {
        standings_.stop(s, StopReason::breakdown);
      }
    }
    assign(y_, coefficients(1), y_, alpha, p_.span);
    const Overlap sums = subtract_and_overlap(p_.span, r_.span, alpha, ap_.span);
    bool is_due = false;
    for (int s = 0; s < c_.sources; ++s) {
      if (standings_.is_active(s) && standings_.record_iteration(s, sums.y_norm2[s])) is_due = true;
    }
    return is_due;
  }

  void reliable_update() {
    const PerSource<double> true_residual = compute_residual(a_, r_.span, y_, c_);
    for (int s = 0; s < c_.sources; ++s) {
      if (standings_.is_active(s) && standings_.record_update(s, true_residual[s])) {
        curvature_[s] = 0;
      }
    }
  }

  LinearOperator &a_, &preconditioner_;
  const FieldSpan y_, c_;
  Standings standings_;
  const FieldStorage r_, rounded_r_, z_, p_, ap_;
  PerSource<double> curvature_{};  ///< p† A p, or 0 where the last direction is to be forgotten
};

}  // namespace

KrylovResult flexible_cg(LinearOperator& a, LinearOperator& preconditioner, const FieldSpan& y,
                         const FieldSpan& c, const KrylovGoal& goal) {
  return FlexibleCg(a, preconditioner, y, c, goal).run();
}

}  // namespace plaqos::detail
