#include "transformed.hpp"

namespace plaqos::detail {
namespace {

/// Solves `product` z = c, and then y = `last` z.
KrylovResult solve_and_map(KrylovMethod& method, const LinearOperator& product,
                           const Product::Factor& last, const KrylovSystem& system,
                           const KrylovGoal& goal) {
  const FieldStorage z("solution of a transformed system", system.c, Precision::float64);
  KrylovResult result = method({product, z.span, system.c}, goal);
  last.op.apply(system.y, z.span, last.dagger);
  return result;
}

}  // namespace

KrylovResult with_linear_preconditioner(KrylovMethod& method, const KrylovSystem& system,
                                        const KrylovGoal& goal) {
  const Product::Factor k{*system.preconditioner};
  return solve_and_map(method, Product({system.a}, k), k, system, goal);
}

KrylovResult on_normal_equations(KrylovMethod& method, const KrylovSystem& system,
                                 const KrylovGoal& goal) {
  return solve_and_map(method, Normal(system.a, Dagger::yes), {system.a, Dagger::yes}, system,
                       goal);
}

}  // namespace plaqos::detail
