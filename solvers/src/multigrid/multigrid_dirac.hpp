#pragma once

#include <plaqos/solvers/detail/krylov.hpp>

#include "hierarchy.hpp"

namespace plaqos::detail {

/// What a `Multigrid` is: its Wilson operator, with a hierarchy attached.
class MultigridDirac final : public Dirac {
 public:
  explicit MultigridDirac(Hierarchy hierarchy) : hierarchy_(std::move(hierarchy)) {}

  const Hierarchy& hierarchy() const { return hierarchy_; }

  const Lattice& lattice() const override { return hierarchy_.dirac().lattice(); }
  FermionKind kind() const override { return FermionKind::wilson; }
  void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) const override {
    hierarchy_.dirac().apply(out, in, dagger);
  }
  void reserve(const FieldSpan& model) const override { hierarchy_.dirac().reserve(model); }
  std::unique_ptr<ReducedSystem> schur_form(Sites parity) const override {
    return hierarchy_.dirac().schur_form(parity);
  }

  /// Flexible GCR on a Schur form of this operator, preconditioned by the cycle. The goal's
  /// precision is not fixed16.
  KrylovResult solve(ReducedSystem& system, const FieldSpan& y, const FieldSpan& c,
                     const KrylovGoal& goal) const;

 private:
  Hierarchy hierarchy_;
};

}  // namespace plaqos::detail
