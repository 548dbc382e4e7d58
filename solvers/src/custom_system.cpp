#include "custom_system.hpp"

#include <plaqos/core/detail/require.hpp>

namespace plaqos::detail {
namespace {

/// A K
class Product final : public LinearOperator {
 public:
  Product(LinearOperator& a, LinearOperator& k) : a_(a), k_(k) {}

  void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) override {
    const FieldSpan between = scratch_.like(in, in.sites);
    (dagger == Dagger::no ? k_ : a_).apply(between, in, dagger);
    (dagger == Dagger::no ? a_ : k_).apply(out, between, dagger);
  }

  void reserve(const FieldSpan& model) override {
    scratch_.like(model, model.sites);
    a_.reserve(model);
    k_.reserve(model);
  }

 private:
  LinearOperator &a_, &k_;
  ScratchField scratch_;
};

}  // namespace

KrylovResult CustomSystem::solve(Solver solver, const FieldSpan& y, const FieldSpan& c,
                                 const KrylovGoal& goal) {
  if (solver == Solver::automatic) solver = usual_;
  if (solver == Solver::gcr) return flexible_gcr(*system_, y, c, goal, {preconditioner_});
  require(solver == Solver::cg || solver == Solver::bicgstab,
          "an operator or a preconditioner of the caller's takes CG, BiCGStab or GCR");
  if (solver == Solver::cg && is_positive()) {
    return preconditioner_ == nullptr ? conjugate_gradient(*system_, y, c, goal)
                                      : flexible_cg(*system_, *preconditioner_, y, c, goal);
  }

  const auto method = solver == Solver::cg ? normal_conjugate_gradient : bicgstab;
  if (preconditioner_ == nullptr) return method(*system_, y, c, goal);
  // A K z = c has the residual of A y = c, with y = K z.
  const FieldStorage z("solution before the preconditioner", c, Precision::float64);
  Product product(*system_, *preconditioner_);
  const KrylovResult result = method(product, z.span, c, goal);
  preconditioner_->apply(y, z.span, Dagger::no);
  return result;
}

}  // namespace plaqos::detail
