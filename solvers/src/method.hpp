#pragma once

#include <plaqos/solvers/detail/krylov.hpp>
#include <plaqos/solvers/solve.hpp>

namespace plaqos::detail {

class MultigridDirac;

/// Iterations aim a little below the tolerance, so that rounding seldom costs another round.
inline constexpr double tolerance_margin = 0.9;

/// Throws unless the source suits the operator, and all ranks have the same sensible options.
void require_problem(const DiracOperator& dirac, const FermionField& source,
                     const SolveOptions& options);

/// `dirac` with a multigrid set-up, if `options` ask for one that it lacks.
DiracOperator prepared_for(const SolveOptions& options, const DiracOperator& dirac);

/// The Krylov method and the precision that a solve uses.
class Method {
 public:
  Method(const SolveOptions& options, const Dirac& dirac);

  Precision precision() const { return precision_; }

  /// Solves A y = c as far as `goal` asks.
  KrylovResult run(ReducedSystem& system, const FieldSpan& y, const FieldSpan& c,
                   const KrylovGoal& goal);

  /// True if the last run was CG, whose error falls even while its residual rises.
  bool lowers_error() const { return lowers_error_; }

  /// After a round that got nowhere, turns to something safer if the caller left that choice to
  /// us. False if there is nothing left to try.
  bool fall_back();

 private:
  const SolveOptions& options_;
  const MultigridDirac* multigrid_;  ///< null unless that is the method
  Precision precision_;
  bool lowers_error_ = false;
  bool bicgstab_failed_ = false;  ///< when we had chosen it ourselves
  bool tried_bicgstab_ = false;   ///< likewise, in the last round
};

}  // namespace plaqos::detail
