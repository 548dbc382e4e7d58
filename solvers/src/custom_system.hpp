#pragma once

#include <plaqos/solvers/detail/krylov.hpp>
#include <plaqos/solvers/solve.hpp>

namespace plaqos::detail {

/// A system with a part that the caller wrote. Which methods suit it depends on that part, so it
/// chooses among them itself.
class CustomSystem final : public ReducedSystem {
 public:
  /// `preconditioner` may be null. `usual` is what `Solver::automatic` stands for.
  CustomSystem(std::unique_ptr<ReducedSystem> system, LinearOperator* preconditioner, Solver usual)
      : system_(std::move(system)), preconditioner_(preconditioner), usual_(usual) {}

  KrylovResult solve(Solver solver, const FieldSpan& y, const FieldSpan& c, const KrylovGoal& goal);

  Sites sites() const override { return system_->sites(); }
  bool is_positive() const override { return system_->is_positive(); }
  double residual_ratio() const override { return system_->residual_ratio(); }
  void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) override {
    system_->apply(out, in, dagger);
  }
  void reserve(const FieldSpan& model) override { system_->reserve(model); }
  void make_right_side(const FieldSpan& c, const FieldSpan& b) override {
    system_->make_right_side(c, b);
  }
  void make_solution(const FieldSpan& x, const FieldSpan& y, const FieldSpan& b) override {
    system_->make_solution(x, y, b);
  }

 private:
  std::unique_ptr<ReducedSystem> system_;
  LinearOperator* preconditioner_;
  Solver usual_;
};

/// Conjugate gradients for a Hermitian positive A. `preconditioner` approximates A⁻¹ in the goal's
/// precision; it need not be linear, or the same in each call.
KrylovResult flexible_cg(LinearOperator& a, LinearOperator& preconditioner, const FieldSpan& y,
                         const FieldSpan& c, const KrylovGoal& goal);

}  // namespace plaqos::detail
