#pragma once

#include <plaqos/solvers/solve.hpp>
#include "modes/deflation_costs.hpp"

namespace plaqos::detail {

/// Decides, while a plain method runs, whether deflation or multigrid would finish the sources in
/// hand sooner, set-up included. It goes by counts and residuals, never by the clock.
class Adviser {
 public:
  Adviser(const DiracOperator& dirac, const SolveOptions& options);

  /// False if nothing could be set up, or the caller has chosen.
  bool has_a_say() const { return solver_ != Solver::automatic; }

  /// `later` more sources wait behind this batch.
  void start_batch(int sources, int later);

  /// Answers `stop` if the set-up pays.
  Progress hear(int iterations, double residual);

  /// What it has advised, or what the caller asked for. It has no say after that.
  DiracOperator set_up();

 private:
  double extrapolate(int iterations, double residual);
  /// The iterations still to come, added over the sources, if each takes `total`.
  double iterations_left(int iterations, double total) const;
  bool does_deflation_pay(int iterations, double total);
  bool does_multigrid_pay(int iterations, double total) const;
  DeflationPlan plan_deflation();

  const DiracOperator dirac_;
  const SolveOptions& options_;
  Solver solver_ = Solver::automatic;  ///< that which it may advise
  int batch_ = 0, later_ = 0;
  std::vector<std::pair<int, double>> heard_;
  std::optional<DeflationCosts> costs_;
  DeflationPlan plan_;
};

/// What a set-up leaves in memory on each rank, at most.
double kept_bytes(const DiracOperator& prepared);

}  // namespace plaqos::detail
