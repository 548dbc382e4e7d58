#include "standings.hpp"

#include <cmath>
#include <plaqos/fields/detail/blas.hpp>

namespace plaqos::detail {
namespace {

constexpr double most_drift = 4;  // of the true residual above the iterated one
constexpr int most_stalls = 3;

}  // namespace

Standings::Standings(const KrylovSystem& system, const KrylovGoal& goal, double update_after_fall)
    : goal_(goal), states_(system.c.sources) {
  const FieldSpan& c = system.c;
  system.a.reserve(c);
  system.a.reserve(c.with(goal.precision));
  if (system.preconditioner != nullptr) system.preconditioner->reserve(c.with(goal.precision));
  reserve_coefficients(*c.lattice, c.sources);

  const std::vector<double> initial = norm2(c);
  for (int s = 0; s < c.sources; ++s) {
    states_[s] = {.active = true,
                  .max_iterations = goal.max_iterations[s],
                  .update_after_fall = update_after_fall,
                  .goal = goal.residual[s] * goal.residual[s],
                  .residual = initial[s],
                  .peak = initial[s],
                  .best = initial[s],
                  .halved_to = initial[s]};
    stop_if_done(states_[s]);
  }
}

bool Standings::any_active() const {
  return std::any_of(states_.begin(), states_.end(), [](const Standing& s) { return s.active; });
}

KrylovResult Standings::result() const {
  KrylovResult result;
  for (const Standing& state : states_) {
    result.iterations.push_back(state.iterations);
    result.reason.push_back(state.reason);
  }
  return result;
}

bool Standings::record_update(int source, double true_residual) {
  Standing& state = states_[source];
  const bool drifted = !(true_residual <= most_drift * state.residual);
  if (true_residual < state.best / most_drift) {
    state.stalls = 0;
    state.best = true_residual;
  } else if (drifted) {
    ++state.stalls;
  }
  state.residual = state.peak = true_residual;
  stop_if_done(state);
  return drifted;
}

void Standings::record_jump(int source, double true_residual) {
  Standing& state = states_[source];
  state.residual = state.peak = state.best = true_residual;
  stop_if_done(state);
}

void Standings::stop_if_done(Standing& state) const {
  if (state.residual <= state.goal) return state.stop(StopReason::converged);
  if (!std::isfinite(state.residual)) return state.stop(StopReason::breakdown);
  if (state.iterations >= state.max_iterations) return state.stop(StopReason::iteration_limit);
  if (answer_ == Progress::stop) return state.stop(StopReason::interrupted);
  if (state.stalls >= most_stalls) state.stop(StopReason::stagnated);
}

Progress Standings::report_progress() {
  if (goal_.watcher == nullptr) return Progress::go_on;
  double worst = 1;
  for (const Standing& state : states_) {
    if (state.active) worst = std::max(worst, state.residual / state.goal);
  }
  answer_ = goal_.watcher->report(goal_.watcher->tolerance() * std::sqrt(worst));
  return answer_;
}

std::vector<double> compute_residual(const FieldSpan& r, const KrylovSystem& system) {
  system.a.apply(r, system.y, Dagger::no);
  assign(r, 1, system.c, -1, r);
  return norm2(r);
}

}  // namespace plaqos::detail
