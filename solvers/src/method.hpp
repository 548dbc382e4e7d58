#pragma once

#include <plaqos/solvers/detail/krylov.hpp>
#include <plaqos/solvers/solve.hpp>

namespace plaqos::detail {

/// The Krylov method and the precision that a solve uses.
class Method {
 public:
  explicit Method(const SolveOptions& options);

  Precision precision() const { return precision_; }

  /// Solves A y = c as far as `goal` asks.
  KrylovResult run(ReducedSystem& system, const FieldSpan& y, const FieldSpan& c,
                   const KrylovGoal& goal);

  /// After a round that got nowhere, turns to something safer if the caller left that choice to
  /// us. False if there is nothing left to try.
  bool fall_back();

 private:
  const SolveOptions& options_;
  Precision precision_;
  bool bicgstab_failed_ = false;  ///< when we had chosen it ourselves
  bool tried_bicgstab_ = false;   ///< likewise, in the last round
};

}  // namespace plaqos::detail
