#include <plaqos/solvers/detail/krylov.hpp>

namespace plaqos::detail {

void NormalOperator::apply(const FieldSpan& out, const FieldSpan& in, Dagger /*dagger*/) {
  const FieldSpan between = scratch_.like(in, in.sites);
  a_.apply(between, in, Dagger::yes);
  a_.apply(out, between, Dagger::no);
}

void NormalOperator::reserve(const FieldSpan& model) {
  scratch_.like(model, model.sites);
  a_.reserve(model);
}

// Of the two kinds of normal equations, these have the residual of the system that was posed, so
// CG stops at the right moment.
KrylovResult normal_conjugate_gradient(LinearOperator& a, const FieldSpan& y, const FieldSpan& c,
                                       const KrylovGoal& goal) {
  const FieldStorage z("solution of the normal equations", c, Precision::float64);
  NormalOperator normal(a);
  const KrylovResult result = conjugate_gradient(normal, z.span, c, goal);
  a.apply(y, z.span, Dagger::yes);
  return result;
}

}  // namespace plaqos::detail
