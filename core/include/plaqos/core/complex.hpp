#pragma once

#include <cmath>
#include <complex>
#include <concepts>
#include <plaqos/core/detail/portable.hpp>
#include <type_traits>

namespace plaqos {

/// Aligned so that a GPU loads it in one instruction, and without std::complex's checks for NaN.
template <std::floating_point Real>
struct alignas(2 * sizeof(Real)) Complex {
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
  PLAQOS_INLINE friend Complex conj(Complex a) { return {a.re, -a.im}; }
  PLAQOS_INLINE friend Real norm2(Complex a) { return a.re * a.re + a.im * a.im; }

  /// sum + a b, in the order that makes four fused multiply-adds.
  PLAQOS_INLINE friend Complex multiply_add(Complex a, Complex b, Complex sum) {
    return {sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re};
  }
};

template <std::floating_point To, class From>
PLAQOS_INLINE Complex<To> cast(Complex<From> a) {
  return {static_cast<To>(a.re), static_cast<To>(a.im)};
}

template <std::floating_point To>
Complex<To> cast(std::complex<double> a) {
  return {static_cast<To>(a.real()), static_cast<To>(a.imag())};
}

}  // namespace plaqos
