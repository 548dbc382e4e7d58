#pragma once

#include <plaqos/operators/detail/dirac.hpp>
#include <plaqos/solvers/detail/krylov.hpp>
#include <plaqos/solvers/solve.hpp>

namespace plaqos::detail {

/// The lowest in which an operator is applied.
Precision iteration_precision(SolvePrecision precision);

/// The one place that chooses how to solve: the system, the Krylov method, its preconditioner and
/// its precision.
class Method {
 public:
  /// M x = b for an operator, with what it brings.
  Method(const DiracOperator& dirac, const SolveOptions& options);
  /// The same for one that has no even-odd form.
  Method(const LinearOperator& m, Sites sites, const SolveOptions& options);

  const LinearOperator& matrix() const { return m_; }
  /// The last that was chosen; at first, that of the options.
  Solver solver() const { return solver_; }
  bool has_empty_end_slices() const { return dirac_ != nullptr && dirac_->has_empty_end_slices(); }

  /// A bound on the memory for one source, counted in double-precision fields on all sites.
  double work_fields() const;

  /// What to iterate on, for a residual that lies mostly on `parity`.
  std::unique_ptr<ReducedSystem> reduced_system(Sites parity) const;

  /// Solves A y = c as far as `goal` asks, and fills in the rest of that.
  KrylovResult run(const ReducedSystem& system, const FieldSpan& y, const FieldSpan& c,
                   KrylovGoal goal);

  /// The most of its residual that a round may leave, if it ended so, for another to be worthwhile.
  double most_left(StopReason reason) const;

  /// After a round that got nowhere, turns to something safer if the caller left that choice to
  /// us. False if there is nothing left to try.
  bool fall_back();

 private:
  Solver choose(const ReducedSystem& system) const;

  const LinearOperator& m_;
  const Dirac* dirac_ = nullptr;
  Aids aids_;    ///< those that the options let us use
  Sites sites_;  ///< of a system that is not ours to choose
  const SolveOptions& options_;
  Precision precision_;
  Solver solver_;
  bool bicgstab_failed_ = false;
};

}  // namespace plaqos::detail
