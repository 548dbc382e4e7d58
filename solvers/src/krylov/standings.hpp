#pragma once

#include <climits>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/portable.hpp>
#include <plaqos/solvers/detail/krylov.hpp>

namespace plaqos::detail {

/// Where one source stands. Kernels can keep it too. Residuals are squared.
struct Standing {
  bool active = false;
  StopReason reason = StopReason::converged;
  int iterations = 0;
  int max_iterations = 0;
  double update_after_fall = 0;
  double goal = 0;
  double residual = 0;
  double peak = 0;  ///< since the last reliable update
  double best = 0;  ///< of the true ones
  int stalls = 0;
  int update_at = INT_MAX;  ///< the iteration at which one is due in any case
  double halved_to = 0;     ///< the residual when it was last halved
  int halved_at = 0, judged_at = 0;

  /// The residual at which a reliable update is due.
  PLAQOS_INLINE double next_mark() const { return std::max(goal, update_after_fall * peak); }

  /// Counts an iteration that left this residual. True if a reliable update is due.
  PLAQOS_INLINE bool record_iteration(double new_residual) {
    residual = new_residual;
    peak = std::max(peak, residual);
    return ++iterations >= std::min(max_iterations, update_at) || !(residual > next_mark());
  }

  PLAQOS_INLINE void stop(StopReason why) {
    active = false;
    reason = why;
  }

  /// Stops a source that has not halved its residual in `patience` iterations, and in as many again
  /// as it had needed until then.
  PLAQOS_INLINE void stop_if_hopeless(int patience) {
    if (residual < halved_to / 4) {
      halved_to = residual;
      halved_at = (judged_at + iterations + 1) / 2;  // it happened at some time since then
    } else if (active && iterations > 2 * halved_at + patience) {
      stop(StopReason::stagnated);
    }
    judged_at = iterations;
  }
};

/// Where each source stands, for a method that iterates in low precision and from time
/// to time makes a *reliable update*: it recomputes the residual in double precision. Only such a
/// true residual can converge. Residuals here are squared.
class Standings {
 public:
  /// Also has the system take its memory for iterations, and for their reliable updates.
  /// An update is due once the residual is `update_after_fall` times its peak since the last one.
  Standings(const KrylovSystem& system, const KrylovGoal& goal, double update_after_fall = 1e-2);

  bool is_active(int source) const { return states_[source].active; }
  bool any_active() const;
  KrylovResult result() const;
  std::vector<Standing>& states() { return states_; }

  bool record_iteration(int source, double residual) {
    return states_[source].record_iteration(residual);
  }

  /// Takes in a reliable update, and stops the source if it is done. True if the iterated residual
  /// had drifted so far from the true one that the search should start afresh.
  bool record_update(int source, double true_residual);

  /// Takes in a change of the solution that no iteration made.
  void record_jump(int source, double true_residual);

  void stop(int source, StopReason reason) { states_[source].stop(reason); }

  /// Tells the goal's watcher of one more iteration. If that answers `stop`, make a
  /// reliable update: it stops every source.
  Progress report_progress();

 private:
  void stop_if_done(Standing& state) const;

  const KrylovGoal& goal_;

  Progress answer_ = Progress::go_on;
  std::vector<Standing> states_;
};

/// r = c - A y in double precision; returns |r|².
std::vector<double> compute_residual(const FieldSpan& r, const KrylovSystem& system);

}  // namespace plaqos::detail
