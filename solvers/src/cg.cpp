// The iteration runs in low precision and gathers its steps in `step`. Whenever the residual has
// fallen tenfold, a reliable update adds them to y and recomputes the residual in double precision.
// The search direction survives that, so little of the Krylov space is lost.

#include <cmath>
#include <plaqos/core/detail/precision.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/solvers/detail/krylov.hpp>

#include "cg_updates.hpp"

namespace plaqos::detail {
namespace {

constexpr double update_after_fall = 1e-2;  // in the squared residual
constexpr double most_drift = 4;            // of the true squared residual above the iterated one
constexpr int most_stalls = 3;

/// Where one source stands. Residuals are squared.
struct SourceState {
  bool active = false;
  double goal = 0;
  double residual = 0;
  double peak = 0;  ///< since the last reliable update
  double best = 0;  ///< of the true ones
  int stalls = 0;
};

class ConjugateGradient {
 public:
  ConjugateGradient(LinearOperator& a, const FieldSpan& y, const FieldSpan& c,
                    const KrylovGoal& goal)
      : a_(a),
        y_(y),
        c_(c),
        goal_(goal),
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
    const PerSource<double> initial = norm2(c_);
    for (int s = 0; s < c_.sources; ++s) {
      state_[s] = {true, goal_.residual[s] * goal_.residual[s], initial[s], initial[s], initial[s]};
      stop_if_done(s);
    }
    for (int iteration = 1; any_active(); ++iteration) {
      iterate();
      if (goal_.progress) goal_.progress(iteration, worst_ratio());
    }
    return result_;
  }

 private:
  void iterate() {
    a_.apply(ap_.span, p_.span, Dagger::no);
    const Coefficients curvature = dot(p_.span, ap_.span);
    bool needs_update = false;
    PerSource<double> alpha{};
    for (int s = 0; s < c_.sources; ++s) {
      if (!state_[s].active) continue;
      alpha[s] = state_[s].residual / curvature[s].real();
      if (alpha[s] > 0 && alpha[s] < 1e30) continue;
      alpha[s] = 0;
      stop(s, StopReason::breakdown);
      needs_update = true;
    }

    const ResidualSums sums = update_residual(r_.span, alpha, ap_.span);
    PerSource<double> beta{};
    for (int s = 0; s < c_.sources; ++s) {
      SourceState& state = state_[s];
      if (!state.active) continue;
      // Polak and Ribière's form, which rounding disturbs less than the ratio of the norms.
      beta[s] = (sums.change[s] > 0 ? sums.change[s] : sums.norm2[s]) / state.residual;
      state.residual = sums.norm2[s];
      state.peak = std::max(state.peak, state.residual);
      ++result_.iterations[s];
      needs_update = needs_update || state.residual <= state.goal ||
                     state.residual < update_after_fall * state.peak ||
                     result_.iterations[s] >= goal_.max_iterations[s];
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
    a_.apply(true_r_.span, y_, Dagger::no);
    assign(true_r_.span, one, c_, coefficients(-1), true_r_.span);
    assign(r_.span, true_r_.span);

    const PerSource<double> true_residual = norm2(true_r_.span);
    const Coefficients overlap = dot(true_r_.span, p_.span);
    Coefficients keep_r{}, keep_p{};
    for (int s = 0; s < c_.sources; ++s) {
      SourceState& state = state_[s];
      if (!state.active) continue;
      const bool drifted = !(true_residual[s] <= most_drift * state.residual);
      if (true_residual[s] < state.best / most_drift) {
        state.stalls = 0;
        state.best = true_residual[s];
      } else if (drifted) {
        ++state.stalls;
      }
      state.residual = state.peak = true_residual[s];
      stop_if_done(s);
      if (!state.active) continue;
      // The old direction is made orthogonal to the new residual, or dropped if that has drifted.
      keep_p[s] = drifted ? 0 : beta[s];
      keep_r[s] = 1.0 - keep_p[s] * overlap[s] / true_residual[s];
    }
    assign(p_.span, keep_r, r_.span, keep_p, p_.span);
  }

  void stop_if_done(int s) {
    const SourceState& state = state_[s];
    if (state.residual <= state.goal) return stop(s, StopReason::converged);
    if (!std::isfinite(state.residual)) return stop(s, StopReason::breakdown);
    if (result_.iterations[s] >= goal_.max_iterations[s])
      return stop(s, StopReason::iteration_limit);
    if (state.stalls >= most_stalls) stop(s, StopReason::stagnated);
  }

  void stop(int s, StopReason reason) {
    state_[s].active = false;
    result_.reason[s] = reason;
  }

  bool any_active() const {
    return std::any_of(state_.begin(), state_.end(), [](const SourceState& s) { return s.active; });
  }

  double worst_ratio() const {
    double worst = 1;
    for (const SourceState& state : state_) {
      if (state.active) worst = std::max(worst, state.residual / state.goal);
    }
    return std::sqrt(worst);
  }

  LinearOperator& a_;
  const FieldSpan y_, c_;
  const KrylovGoal& goal_;
  const FieldStorage true_r_, r_, step_, p_, ap_;
  PerSource<SourceState> state_{};
  KrylovResult result_;
};

}  // namespace

KrylovResult conjugate_gradient(LinearOperator& a, const FieldSpan& y, const FieldSpan& c,
                                const KrylovGoal& goal) {
  return ConjugateGradient(a, y, c, goal).run();
}

}  // namespace plaqos::detail
