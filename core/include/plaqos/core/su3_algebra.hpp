#pragma once

#include <plaqos/core/colour.hpp>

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

/// exp(a) for a in su(3): a Taylor series of a / 2^n, squared n times.
PLAQOS_INLINE ColourMatrix<double> exponential(ColourMatrix<double> a) {
  constexpr int order = 12;  // the next term is below 3e-18 where |a| <= 1/4
  constexpr int most_halvings = 64;
  int halvings = 0;
  for (; norm2(a) > 1.0 / 16 && halvings < most_halvings; ++halvings) a = 0.5 * a;

  const auto unit = ColourMatrix<double>::identity();
  ColourMatrix<double> sum = unit;
  for (int k = order; k > 0; --k) sum = multiply_add((1.0 / k) * a, sum, unit);
  // Each squaring would double the distance from SU(3).
  for (; halvings > 0; --halvings) sum = reunitarised(sum * sum);
  return sum;
}

}  // namespace plaqos
