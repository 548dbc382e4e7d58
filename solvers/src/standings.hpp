#pragma once

#include <plaqos/solvers/detail/krylov.hpp>

namespace plaqos::detail {

/// Where each source of a batch stands, for a method that iterates in low precision and from time
/// to time makes a *reliable update*: it recomputes the residual in double precision. Only such a
/// true residual can converge. Residuals here are squared.
class Standings {
 public:
  /// An update is due once the residual is `update_after_fall` times its peak since the last one.
  Standings(const KrylovGoal& goal, const FieldSpan& c, double update_after_fall);

  bool is_active(int source) const { return states_[source].active; }
  bool any_active() const;
  double residual(int source) const { return states_[source].residual; }
  const KrylovResult& result() const { return result_; }

  /// Counts an iteration that left this residual. True if a reliable update is due.
  bool record_iteration(int source, double residual);

  /// Takes in a reliable update, and stops the source if it is done. True if the iterated residual
  /// had drifted so far from the true one that the search should start afresh.
  bool record_update(int source, double true_residual);

  void stop(int source, StopReason reason);

  /// Tells the goal's `progress` of one more iteration of the batch.
  void report_progress();

 private:
  struct State {
    bool active = false;
    double goal = 0;
    double residual = 0;
    double peak = 0;  ///< since the last reliable update
    double best = 0;  ///< of the true ones
    int stalls = 0;
  };

  void stop_if_done(int source);

  const KrylovGoal& goal_;
  double update_after_fall_;
  int batch_iterations_ = 0;
  PerSource<State> states_{};
  KrylovResult result_;
};

/// r = c - A y in double precision; returns |r|².
PerSource<double> compute_residual(LinearOperator& a, const FieldSpan& r, const FieldSpan& y,
                                   const FieldSpan& c);

}  // namespace plaqos::detail
