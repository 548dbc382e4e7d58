#include "standings.hpp"

#include <cmath>
#include <plaqos/fields/detail/blas.hpp>

namespace plaqos::detail {
namespace {

constexpr double most_drift = 4;  // of the true residual above the iterated one
constexpr int most_stalls = 3;

}  // namespace

Standings::Standings(const KrylovGoal& goal, const FieldSpan& c, double update_after_fall)
    : goal_(goal), update_after_fall_(update_after_fall) {
  const PerSource<double> initial = norm2(c);
  for (int s = 0; s < c.sources; ++s) {
    states_[s] = {true, goal.residual[s] * goal.residual[s], initial[s], initial[s], initial[s]};
    stop_if_done(s);
  }
}

bool Standings::any_active() const {
  return std::any_of(states_.begin(), states_.end(), [](const State& s) { return s.active; });
}

bool Standings::record_iteration(int source, double residual) {
  State& state = states_[source];
  state.residual = residual;
  state.peak = std::max(state.peak, residual);
  ++result_.iterations[source];
  return !(residual > state.goal) || residual < update_after_fall_ * state.peak ||
         result_.iterations[source] >= goal_.max_iterations[source];
}

bool Standings::record_update(int source, double true_residual) {
  State& state = states_[source];
  const bool drifted = !(true_residual <= most_drift * state.residual);
  if (true_residual < state.best / most_drift) {
    state.stalls = 0;
    state.best = true_residual;
  } else if (drifted) {
    ++state.stalls;
  }
  state.residual = state.peak = true_residual;
  stop_if_done(source);
  return drifted;
}

void Standings::stop(int source, StopReason reason) {
  states_[source].active = false;
  result_.reason[source] = reason;
}

void Standings::stop_if_done(int source) {
  const State& state = states_[source];
  if (state.residual <= state.goal) return stop(source, StopReason::converged);
  if (!std::isfinite(state.residual)) return stop(source, StopReason::breakdown);
  if (result_.iterations[source] >= goal_.max_iterations[source]) {
    return stop(source, StopReason::iteration_limit);
  }
  if (state.stalls >= most_stalls) stop(source, StopReason::stagnated);
}

void Standings::report_progress() {
  ++batch_iterations_;
  if (!goal_.progress) return;
  double worst = 1;
  for (const State& state : states_) {
    if (state.active) worst = std::max(worst, state.residual / state.goal);
  }
  goal_.progress(batch_iterations_, std::sqrt(worst));
}

PerSource<double> compute_residual(LinearOperator& a, const FieldSpan& r, const FieldSpan& y,
                                   const FieldSpan& c) {
  a.apply(r, y, Dagger::no);
  assign(r, coefficients(1), c, coefficients(-1), r);
  return norm2(r);
}

}  // namespace plaqos::detail
