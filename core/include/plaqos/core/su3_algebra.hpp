#pragma once

#include <plaqos/core/detail/singular_values.hpp>

namespace plaqos {

/// The orthogonal projection onto su(3).
template <std::floating_point Real>
PLAQOS_INLINE ColourMatrix<Real> traceless_antihermitian(const ColourMatrix<Real>& m) {
  ColourMatrix<Real> a = Real(0.5) * (m - adjoint(m));
  const Real mean = trace(a).im / 3;
  PLAQOS_UNROLL
  for (int c = 0; c < 3; ++c) a[c][c].im -= mean;
  return a;
}

/// The nearest matrix in U(3), V (V†V)^(-1/2). Zero, the link across an open boundary, stays zero.
template <std::floating_point Real>
PLAQOS_INLINE ColourMatrix<Real> unitary_part(const ColourMatrix<Real>& v) {
  if (norm2(v) == 0) return {};
  const detail::SingularValues<Real> factors = detail::singular_values(v);
  return adjoint(factors.left) * factors.right;
}

/// exp(m) of any matrix: a Taylor series of m / 2^n, squared n times.
template <std::floating_point Real>
PLAQOS_INLINE ColourMatrix<Real> exponential(const ColourMatrix<Real>& m) {
  constexpr int order = 12;  // the next term is below 3e-18 where |a| <= 1/4
  constexpr int most_halvings = 64;
  ColourMatrix<double> a = cast<double>(m);
  int halvings = 0;
  for (; norm2(a) > 1.0 / 16 && halvings < most_halvings; ++halvings) a = 0.5 * a;
  const bool in_su3 = halvings > 0 && norm2(a - traceless_antihermitian(a)) < 1e-30 * norm2(a);

  const auto unit = ColourMatrix<double>::identity();
  ColourMatrix<double> sum = unit;
  for (int k = order; k > 0; --k) sum = multiply_add((1.0 / k) * a, sum, unit);
  for (; halvings > 0; --halvings) {
    sum = sum * sum;
    if (in_su3) sum = reunitarised(sum);  // each squaring would double the distance from SU(3)
  }
  return cast<Real>(sum);
}

}  // namespace plaqos
