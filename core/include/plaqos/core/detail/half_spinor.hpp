#pragma once

#include <plaqos/core/colour.hpp>

// With the blocks e_mu of spin.hpp, (1 ± gamma_mu) (u, d) = (h, ± e_mu† h) with h = u ± e_mu d: a
// hop need carry only h.

namespace plaqos::detail {

/// Two spins: one chirality of a spinor, or its projection.
template <std::floating_point Real>
struct HalfSpinor {
  std::array<ColourVector<Real>, 2> spins;

  /// Six numbers, colour fastest.
  PLAQOS_INLINE Complex<Real>& operator[](int i) { return spins[i / 3][i % 3]; }
  PLAQOS_INLINE const Complex<Real>& operator[](int i) const { return spins[i / 3][i % 3]; }

  PLAQOS_INLINE friend HalfSpinor operator+(const HalfSpinor& a, const HalfSpinor& b) {
    return {{a.spins[0] + b.spins[0], a.spins[1] + b.spins[1]}};
  }
  PLAQOS_INLINE friend HalfSpinor operator*(Real a, const HalfSpinor& h) {
    return {{a * h.spins[0], a * h.spins[1]}};
  }
  PLAQOS_INLINE friend HalfSpinor operator*(const ColourMatrix<Real>& u, const HalfSpinor& h) {
    return {{u * h.spins[0], u * h.spins[1]}};
  }
};

/// Chirality 0 has gamma_5 = 1, and chirality 1 has gamma_5 = -1.
template <std::floating_point Real>
struct ChiralSpinor {
  std::array<HalfSpinor<Real>, 2> halves;

  PLAQOS_INLINE HalfSpinor<Real>& operator[](int chirality) { return halves[chirality]; }
  PLAQOS_INLINE const HalfSpinor<Real>& operator[](int chirality) const {
    return halves[chirality];
  }

  PLAQOS_INLINE friend ChiralSpinor operator+(const ChiralSpinor& a, const ChiralSpinor& b) {
    return {{a[0] + b[0], a[1] + b[1]}};
  }
  PLAQOS_INLINE friend ChiralSpinor operator*(Real a, const ChiralSpinor& v) {
    return {{a * v[0], a * v[1]}};
  }
};

template <class Real>
PLAQOS_INLINE ColourVector<Real> times_i(const ColourVector<Real>& v) {
  return {{{{-v[0].im, v[0].re}, {-v[1].im, v[1].re}, {-v[2].im, v[2].re}}}};
}

template <class Real>
PLAQOS_INLINE HalfSpinor<Real> times_i(const HalfSpinor<Real>& h) {
  return {{times_i(h.spins[0]), times_i(h.spins[1])}};
}

/// e_mu h
template <class Real>
PLAQOS_INLINE HalfSpinor<Real> gamma_block(int mu, const HalfSpinor<Real>& h) {
  const ColourVector<Real>& a = h.spins[0];
  const ColourVector<Real>& b = h.spins[1];
  if (mu == 0) return {{-times_i(b), -times_i(a)}};
  if (mu == 1) return {{-b, a}};
  if (mu == 2) return {{-times_i(a), times_i(b)}};
  return {{-a, -b}};
}

/// The upper half of (1 + sign gamma_mu) v, for a sign of 1 or -1.
template <class Spinor, std::floating_point Real>
PLAQOS_INLINE auto project(const Spinor& v, int mu, Real sign) {
  return v[0] + sign * gamma_block(mu, v[1]);
}

/// Adds `weight` times the spinor whose projection is h.
template <class Spinor, std::floating_point Real, class Half>
PLAQOS_INLINE void add_projected(Spinor& sum, Real weight, const Half& h, int mu, Real sign) {
  sum[0] = sum[0] + weight * h;
  // e_t is Hermitian, and the other three are anti-Hermitian.
  sum[1] = sum[1] + (mu == 3 ? weight : -weight) * sign * gamma_block(mu, h);
}

}  // namespace plaqos::detail
