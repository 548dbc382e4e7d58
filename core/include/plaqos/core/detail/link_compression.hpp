#pragma once

#include <plaqos/core/colour.hpp>

// A unitary link is two orthonormal rows and a determinant.
//
//   reals   the two rows             the determinant
//   12      as they are              known to the reader
//   13      as they are              one more real
//    8      8 stereographic reals    known to the reader
//    9      8 stereographic reals    one more real
//
// Every stored real lies in [-1, 1], so fixed point holds it. Decoding is rational, with
// denominators between 1 and 2: it needs no sine or root, and no link is a special case.

namespace plaqos::detail {

template <std::floating_point Real, int N>
using Reals = std::array<Real, N>;

namespace sphere {

/// N reals for a unit vector of N + 1: the axis, times the tangent of a quarter of the angle from
/// (1, 0, ...). A quarter rather than a half keeps the opposite pole at a finite distance.
template <int N>
PLAQOS_INLINE Reals<double, N> encode(const Reals<double, N + 1>& point) {
  double sine2 = 0;
  for (int i = 0; i < N; ++i) sine2 += point[i + 1] * point[i + 1];
  const double sine = std::sqrt(sine2);
  const double tangent = std::tan(std::atan2(sine, point[0]) / 4);
  Reals<double, N> stored{tangent};
  if (sine > 1e-100) {
    for (int i = 0; i < N; ++i) stored[i] = tangent * (point[i + 1] / sine);
  }
  return stored;
}

template <int N, class Real>
PLAQOS_INLINE Reals<Real, N + 1> decode(const Real* stored) {
  Real denominator = 1;
  PLAQOS_UNROLL
  for (int i = 0; i < N; ++i) denominator += stored[i] * stored[i];
  const Real ratio = 2 * reciprocal(denominator);
  const Real half_cosine = ratio - 1;
  const Real stretch = 2 * half_cosine * ratio;
  Reals<Real, N + 1> point{2 * half_cosine * half_cosine - 1};
  PLAQOS_UNROLL
  for (int i = 0; i < N; ++i) point[i + 1] = stretch * stored[i];
  return point;
}

PLAQOS_INLINE double encode_phase(Complex<double> z) { return encode<1>({z.re, z.im})[0]; }

template <class Real>
PLAQOS_INLINE Complex<Real> decode_phase(Real stored) {
  const Reals<Real, 2> point = decode<1>(&stored);
  return {point[0], point[1]};
}

}  // namespace sphere

namespace two_rows {

// The first row is a phase times w, with w[0] real and not negative; y = (w[1], w[2]) / (1 + w[0])
// fixes w. The reflection along (1, y) turns (1, 0, 0) into -w, and so turns some unit vector
// (0, a, b) into the second row. Stored: the phase (1 real), y (4) and (a, b) (3).

PLAQOS_INLINE Reals<double, 8> encode(const ColourMatrix<double>& u) {
  const double length = std::sqrt(norm2(u[0][0]));
  const double stored_phase = sphere::encode_phase(u[0][0]);
  const Complex<double> factor = (1 / (1 + length)) * conj(sphere::decode_phase(stored_phase));
  const Complex<double> y1 = factor * u[0][1];
  const Complex<double> y2 = factor * u[0][2];
  const Complex<double> a = u[1][1] - u[1][0] * y1;
  const Complex<double> b = u[1][2] - u[1][0] * y2;
  const Reals<double, 3> ab = sphere::encode<3>({a.re, a.im, b.re, b.im});
  return {stored_phase, y1.re, y1.im, y2.re, y2.im, ab[0], ab[1], ab[2]};
}

template <class Real>
PLAQOS_INLINE void decode(const Real* stored, ColourMatrix<Real>& u) {
  const Complex<Real> phase = sphere::decode_phase(stored[0]);
  const Complex<Real> y1{stored[1], stored[2]};
  const Complex<Real> y2{stored[3], stored[4]};
  const Reals<Real, 4> ab = sphere::decode<3>(stored + 5);
  const Complex<Real> a{ab[0], ab[1]};
  const Complex<Real> b{ab[2], ab[3]};
  const Real ratio = 2 * reciprocal(1 + norm2(y1) + norm2(y2));  // 1 + w[0]
  const Complex<Real> factor = ratio * phase;
  const Complex<Real> along = -ratio * multiply_add(a, conj(y1), b * conj(y2));
  u[0] = {{factor - phase, factor * y1, factor * y2}};
  u[1] = {{along, multiply_add(along, y1, a), multiply_add(along, y2, b)}};
}

}  // namespace two_rows

template <int N>
concept LinkReals = N == 18 || N == 13 || N == 12 || N == 9 || N == 8;

/// Below 18 reals `u` must be unitary; callers check that by decoding the result.
template <int N>
requires LinkReals<N> PLAQOS_INLINE Reals<double, N> compress_link(const ColourMatrix<double>& u) {
  Reals<double, N> stored;
  if constexpr (N >= 12) {
    for (int k = 0; k < N / 2; ++k) {
      stored[2 * k] = u[k / 3][k % 3].re;
      stored[2 * k + 1] = u[k / 3][k % 3].im;
    }
  } else {
    const Reals<double, 8> rows = two_rows::encode(u);
    for (int k = 0; k < 8; ++k) stored[k] = rows[k];
  }
  if constexpr (N % 2 == 1) stored[N - 1] = sphere::encode_phase(determinant(u));
  return stored;
}

/// Only 12 and 8 reals use `known_determinant`.
template <int N, std::floating_point Real>
requires LinkReals<N> PLAQOS_INLINE ColourMatrix<Real> expand_link(
    const Reals<Real, N>& stored, Complex<Real> known_determinant) {
  ColourMatrix<Real> u;
  if constexpr (N >= 12) {
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int k = 0; k < N / 2; ++k) u[k / 3][k % 3] = {stored[2 * k], stored[2 * k + 1]};
  } else {
    two_rows::decode(stored.data(), u);
  }
  if constexpr (N < 18) {
    const Complex<Real> phase =
        N % 2 == 1 ? sphere::decode_phase(stored[N - 1]) : known_determinant;
    u[2] = phase * third_row(u[0], u[1]);
  }
  return u;
}

}  // namespace plaqos::detail
