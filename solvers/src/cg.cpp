// The iteration runs in low precision and gathers its steps in `step`. Whenever the residual has
// fallen tenfold, a reliable update adds them to y and recomputes the residual in double precision.
// The search direction survives that, so little of the Krylov space is lost.

#include <plaqos/core/detail/precision.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/solvers/detail/krylov.hpp>

#include "cg_updates.hpp"
#include "standings.hpp"

namespace plaqos::detail {
namespace {

constexpr double update_after_fall = 1e-2;  // in the squared residual

class ConjugateGradient {
 public:
  ConjugateGradient(LinearOperator& a, const FieldSpan& y, const FieldSpan& c,
                    const KrylovGoal& goal)
      : a_(a),
        y_(y),
        c_(c),
        standings_(goal, c, update_after_fall),
        true_r_("CG true residual", c, Precision::float64),
        // Only what the operator reads and writes gains much from 16 bits.
        r_("CG residual", c, arithmetic_precision(goal.precision)),
        step_("CG step", c, arithmetic_precision(goal.precision)),
        p_("CG direction", c, goal.precision),
        ap_("CG product", c, goal.precision) {}

  KrylovResult run() {
    set_zero(y_);
    assign(r_.span, c_);
    assign(p_.span, c_);
    while (standings_.any_active()) {
      iterate();
      standings_.report_progress();
    }
    return standings_.result();
  }

 private:
  void iterate() {
    a_.apply(ap_.span, p_.span, Dagger::no);
    const Coefficients curvature = dot(p_.span, ap_.span);
    bool needs_update = false;
    PerSource<double> alpha{};
    for (int s = 0; s < c_.sources; ++s) {
      if (!standings_.is_active(s)) continue;
      alpha[s] = standings_.residual(s) / curvature[s].real();
      if (alpha[s] > 0 && alpha[s] < 1e30) continue;
      alpha[s] = 0;
      standings_.stop(s, StopReason::breakdown);
      needs_update = true;
    }

    const ResidualSums sums = update_residual(r_.span, alpha, ap_.span);
    PerSource<double> beta{};
    for (int s = 0; s < c_.sources; ++s) {
      if (!standings_.is_active(s)) continue;
      // Polak and Ribière's form, which rounding disturbs less than the ratio of the norms.
      beta[s] = (sums.change[s] > 0 ? sums.change[s] : sums.norm2[s]) / standings_.residual(s);
      if (standings_.record_iteration(s, sums.norm2[s])) needs_update = true;
    }
    if (needs_update) return reliable_update(alpha, beta);
    update_direction(step_.span, alpha, p_.span, beta, r_.span);
  }

  void reliable_update(const PerSource<double>& alpha, const PerSource<double>& beta) {
    const Coefficients one = coefficients(1);
    Coefficients last_step{};
    std::copy(alpha.begin(), alpha.end(), last_step.begin());
    assign(step_.span, one, step_.span, last_step, p_.span);
    assign(y_, one, y_, one, step_.span);
    set_zero(step_.span);
    const PerSource<double> true_residual = compute_residual(a_, true_r_.span, y_, c_);
    assign(r_.span, true_r_.span);

    const Coefficients overlap = dot(true_r_.span, p_.span);
    Coefficients keep_r{}, keep_p{};
    for (int s = 0; s < c_.sources; ++s) {
      if (!standings_.is_active(s)) continue;
      const bool drifted = standings_.record_update(s, true_residual[s]);
      if (!standings_.is_active(s)) continue;
      // The old direction is made orthogonal to the new residual, or dropped if that has drifted.
      keep_p[s] = drifted ? 0 : beta[s];
      keep_r[s] = 1.0 - keep_p[s] * overlap[s] / true_residual[s];
    }
    assign(p_.span, keep_r, r_.span, keep_p, p_.span);
  }

  LinearOperator& a_;
  const FieldSpan y_, c_;
  Standings standings_;
  const FieldStorage true_r_, r_, step_, p_, ap_;
};

}  // namespace

KrylovResult conjugate_gradient(LinearOperator& a, const FieldSpan& y, const FieldSpan& c,
                                const KrylovGoal& goal) {
  return ConjugateGradient(a, y, c, goal).run();
}

}  // namespace plaqos::detail
