#pragma once

#include <plaqos/operators/staggered/detail/staggered_dirac.hpp>
#include <plaqos/solvers/modes.hpp>

namespace plaqos::detail {

/// Null for any other kind of operator.
const StaggeredDirac* as_staggered(const Dirac& dirac);

/// Throws unless the operator is a staggered one. It loses its aids.
DiracOperator staggered_at(const DiracOperator& dirac, double mass);

/// M x = b in the positive form that `form` names. Where that multiplies by an adjoint, the errors
/// that matter are taken to lie above the eigenvalue `least`.
std::unique_ptr<ReducedSystem> positive_system(const Dirac& dirac, ModeForm form, double least = 1);

/// The operator A whose modes are sought, and its space.
class ModeProblem {
 public:
  ModeProblem(const DiracOperator& dirac, ModeForm form);

  const Lattice& lattice() const { return dirac_.lattice(); }
  const LinearOperator& a() const { return *system_; }
  std::int64_t dimension() const;
  FieldShape shape(int sources, Precision precision) const {
    return {dirac_.kind(), sources, system_->sites(), precision};
  }
  /// Of one vector on one rank.
  double bytes(Precision precision) const;

  /// Noise of about unit norm, which is new in each call and the same on every rank grid.
  void draw(const FieldSpan& x);

  /// p = r + beta p, and then r -= alpha A p. `memory` holds p in a form of its own between calls,
  /// and is not read if beta is 0.
  void descend(const FieldSpan& r, const FieldSpan& memory, double alpha, double beta) const;

 private:
  DiracOperator dirac_;  ///< massless, if staggered
  std::unique_ptr<ReducedSystem> system_;
  ScratchField image_;
  std::uint64_t seed_ = 0x6D6F646573;
};

}  // namespace plaqos::detail
