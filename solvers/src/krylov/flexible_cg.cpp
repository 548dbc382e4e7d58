// Each direction is the preconditioned residual, made A-orthogonal to the last direction, and each
// step is the best one along it. Neither formula assumes anything of the preconditioner.

#include <plaqos/core/detail/precision.hpp>
#include <plaqos/fields/detail/blas.hpp>

#include "standings.hpp"
#include "transformed.hpp"

namespace plaqos::detail {
namespace {

/// False for a coefficient that is not a number, or that could overflow single precision.
bool is_usable(std::complex<double> coefficient) { return std::abs(coefficient) < 1e18; }

class FlexibleCg {
 public:
  FlexibleCg(const KrylovSystem& system, const KrylovGoal& goal)
      : system_(system),
        c_(system.c),
        standings_(system, goal),
        r_("flexible CG residual", c_, Precision::float64),
        rounded_r_("flexible CG rounded residual", c_, goal.precision),
        z_("flexible CG preconditioned residual", c_, goal.precision),
        p_("flexible CG direction", c_, goal.precision),
        ap_("flexible CG product", c_, goal.precision),
        curvature_(c_.sources) {}

  KrylovResult run() {
    set_zero(system_.y);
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
    system_.preconditioner->apply(z_.span, rounded_r_.span, Dagger::no);
    Coefficients beta = dot(ap_.span, z_.span);
    for (int s = 0; s < c_.sources; ++s) {
      beta[s] = is_usable(beta[s] / curvature_[s]) ? -beta[s] / curvature_[s] : 0;
    }
    assign(p_.span, 1, z_.span, beta, p_.span);
  }

  /// True if a reliable update is due.
  bool take_step() {
    system_.a.apply(ap_.span, p_.span, Dagger::no);
    const Coefficients p_ap = dot(p_.span, ap_.span), p_r = dot(p_.span, r_.span);
    Coefficients alpha(c_.sources);
    for (int s = 0; s < c_.sources; ++s) {
      curvature_[s] = standings_.is_active(s) ? p_ap[s].real() : 0;
      if (curvature_[s] > 0 && is_usable(p_r[s] / curvature_[s])) {
        alpha[s] = p_r[s] / curvature_[s];
      } else if (standings_.is_active(s)) {
        standings_.stop(s, StopReason::breakdown);
      }
    }
    assign(system_.y, 1, system_.y, alpha, p_.span);
    for (std::complex<double>& step : alpha) step = -step;
    assign(r_.span, 1, r_.span, alpha, ap_.span);
    const std::vector<double> residuals = norm2(r_.span);
    bool is_due = false;
    for (int s = 0; s < c_.sources; ++s) {
      if (standings_.is_active(s) && standings_.record_iteration(s, residuals[s])) is_due = true;
    }
    return is_due;
  }

  void reliable_update() {
    const std::vector<double> true_residual = compute_residual(r_.span, system_);
    for (int s = 0; s < c_.sources; ++s) {
      if (standings_.is_active(s) && standings_.record_update(s, true_residual[s])) {
        curvature_[s] = 0;
      }
    }
  }

  const KrylovSystem system_;
  const FieldSpan c_;
  Standings standings_;
  const FieldStorage r_, rounded_r_, z_, p_, ap_;
  std::vector<double> curvature_;  ///< p† A p, or 0 where the last direction is to be forgotten
};

}  // namespace

KrylovResult flexible_cg(const KrylovSystem& system, const KrylovGoal& goal) {
  return FlexibleCg(system, goal).run();
}

}  // namespace plaqos::detail
