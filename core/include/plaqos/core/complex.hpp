#pragma once

#include <cmath>
#include <complex>
#include <concepts>
#include <plaqos/core/detail/derived_operators.hpp>
#include <type_traits>

namespace plaqos {

/// Aligned so that a GPU loads it in one instruction, and without std::complex's checks for NaN.
template <std::floating_point Real>
struct alignas(2 * sizeof(Real)) Complex {
  using RealPart = Real;
  Real re, im;

  PLAQOS_INLINE friend Complex operator+(Complex a, Complex b) {
    return {a.re + b.re, a.im + b.im};
  }
  PLAQOS_INLINE friend Complex operator-(Complex a, Complex b) {
    return {a.re - b.re, a.im - b.im};
  }
  PLAQOS_INLINE friend Complex operator-(Complex a) { return {-a.re, -a.im}; }
  PLAQOS_INLINE friend Complex operator*(Real a, Complex b) { return {a * b.re, a * b.im}; }
  PLAQOS_INLINE friend Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  PLAQOS_INLINE friend Complex operator/(Complex a, Complex b) { return a * conj(b) / norm2(b); }

  PLAQOS_INLINE friend Complex operator+(Complex a, Real b) { return {a.re + b, a.im}; }
  PLAQOS_INLINE friend Complex operator+(Real a, Complex b) { return b + a; }
  PLAQOS_INLINE friend Complex operator-(Complex a, Real b) { return {a.re - b, a.im}; }
  PLAQOS_INLINE friend Complex operator-(Real a, Complex b) { return -b + a; }
  PLAQOS_INLINE friend Complex operator/(Real a, Complex b) { return a / norm2(b) * conj(b); }
};

template <std::floating_point Real>
PLAQOS_INLINE Real real(Complex<Real> a) {
  return a.re;
}
template <std::floating_point Real>
PLAQOS_INLINE Real imag(Complex<Real> a) {
  return a.im;
}
template <std::floating_point Real>
PLAQOS_INLINE Complex<Real> conj(Complex<Real> a) {
  return {a.re, -a.im};
}
template <std::floating_point Real>
PLAQOS_INLINE Real norm2(Complex<Real> a) {
  return a.re * a.re + a.im * a.im;
}

/// exp(i angle)
template <std::floating_point Real>
PLAQOS_INLINE Complex<Real> unit_phase(Real angle) {
  return {std::cos(angle), std::sin(angle)};
}

/// sum + a b, in the order that makes four fused multiply-adds.
template <std::floating_point Real>
PLAQOS_INLINE Complex<Real> multiply_add(Complex<Real> a, Complex<Real> b, Complex<Real> sum) {
  return {sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re};
}

template <std::floating_point To, class From>
PLAQOS_INLINE Complex<To> cast(Complex<From> a) {
  return {static_cast<To>(a.re), static_cast<To>(a.im)};
}

template <std::floating_point To>
Complex<To> cast(std::complex<double> a) {
  return {static_cast<To>(a.real()), static_cast<To>(a.imag())};
}

}  // namespace plaqos
