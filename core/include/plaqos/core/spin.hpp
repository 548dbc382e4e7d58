#pragma once

#include <plaqos/core/colour.hpp>

// The chiral basis. In 2x2 blocks, with the Pauli matrices s_k,
//
//   gamma_mu = | 0      e_mu |      e_k = -i s_k,  e_t = -1,      gamma_5 = diag(1, 1, -1, -1).
//              | e_mu†  0    |

namespace plaqos {

/// A colour vector for each spin; `v[spin][colour]`.
template <std::floating_point Real>
struct Spinor {
  using RealPart = Real;
  using Scalar = Complex<Real>;
  std::array<ColourVector<Real>, 4> spins;

  PLAQOS_INLINE ColourVector<Real>& operator[](int spin) { return spins[spin]; }
  PLAQOS_INLINE const ColourVector<Real>& operator[](int spin) const { return spins[spin]; }

  PLAQOS_INLINE friend Spinor operator+(const Spinor& a, const Spinor& b) {
    return {{a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]}};
  }
  PLAQOS_INLINE friend Spinor operator-(const Spinor& a, const Spinor& b) { return a + -b; }
  PLAQOS_INLINE friend Spinor operator-(const Spinor& v) { return {{-v[0], -v[1], -v[2], -v[3]}}; }
  PLAQOS_INLINE friend Spinor operator*(Real a, const Spinor& v) { return v.each_times(a); }
  PLAQOS_INLINE friend Spinor operator*(Scalar a, const Spinor& v) { return v.each_times(a); }
  PLAQOS_INLINE friend Spinor operator*(const ColourMatrix<Real>& u, const Spinor& v) {
    return v.each_times(u);
  }

 private:
  template <class Factor>
  PLAQOS_INLINE Spinor each_times(const Factor& a) const {
    return {{a * spins[0], a * spins[1], a * spins[2], a * spins[3]}};
  }
};

template <std::floating_point Real>
PLAQOS_INLINE Real norm2(const Spinor<Real>& v) {
  return norm2(v[0]) + norm2(v[1]) + norm2(v[2]) + norm2(v[3]);
}

/// a† b
template <std::floating_point Real>
PLAQOS_INLINE Complex<Real> dot(const Spinor<Real>& a, const Spinor<Real>& b) {
  return dot(a[0], b[0]) + dot(a[1], b[1]) + dot(a[2], b[2]) + dot(a[3], b[3]);
}

/// a b†, summed over spin.
template <std::floating_point Real>
PLAQOS_INLINE ColourMatrix<Real> outer_product(const Spinor<Real>& a, const Spinor<Real>& b) {
  return outer_product(a[0], b[0]) + outer_product(a[1], b[1]) + outer_product(a[2], b[2]) +
         outer_product(a[3], b[3]);
}

template <std::floating_point To, class From>
PLAQOS_INLINE Spinor<To> cast(const Spinor<From>& v) {
  return {{cast<To>(v[0]), cast<To>(v[1]), cast<To>(v[2]), cast<To>(v[3])}};
}

/// Any product of gamma matrices, times a power of i. Row r has one element, in column r xor
/// `flip`: i to the power `turns`, negated once for each bit that r shares with `signs`.
struct Gamma {
  int flip = 0, signs = 0, turns = 0;

  PLAQOS_INLINE static constexpr Gamma identity() { return {}; }
  /// gamma_x, gamma_y, gamma_z or gamma_t.
  PLAQOS_INLINE static constexpr Gamma along(int mu) {
    if (mu < 2) return mu == 0 ? Gamma{3, 2, 3} : Gamma{3, 3, 2};
    return mu == 2 ? Gamma{2, 3, 3} : Gamma{2, 0, 2};
  }
  /// gamma_t gamma_x gamma_y gamma_z
  PLAQOS_INLINE static constexpr Gamma five() { return {0, 2, 0}; }
  /// i times the unit matrix.
  PLAQOS_INLINE static constexpr Gamma i() { return {0, 0, 1}; }

  /// The power of i in one row.
  PLAQOS_INLINE constexpr int turns_in(int row) const {
    const int shared = row & signs;
    return (turns + 2 * (shared + shared / 2)) % 4;
  }

  PLAQOS_INLINE constexpr Complex<double> operator()(int row, int column) const {
    if (column != (row ^ flip)) return {0, 0};
    const double sign = turns_in(row) < 2 ? 1 : -1;
    return turns % 2 == 0 ? Complex<double>{sign, 0} : Complex<double>{0, sign};
  }

  PLAQOS_INLINE friend constexpr Gamma operator*(Gamma a, Gamma b) {
    return {a.flip ^ b.flip, a.signs ^ b.signs, (a.turns + b.turns_in(a.flip)) % 4};
  }
  PLAQOS_INLINE friend constexpr Gamma operator-(Gamma a) { return i() * i() * a; }
  bool operator==(const Gamma&) const = default;
};

PLAQOS_INLINE constexpr Gamma adjoint(Gamma g) {
  return {g.flip, g.signs, (4 - g.turns_in(g.flip)) % 4};
}

PLAQOS_INLINE Complex<double> trace(Gamma g) { return g(0, 0) + g(1, 1) + g(2, 2) + g(3, 3); }

template <std::floating_point Real>
PLAQOS_INLINE Spinor<Real> operator*(Gamma g, Spinor<Real> v) {
  // Swaps, since an index that is known only at run time would move v out of a GPU's registers.
  if (g.flip % 2 == 1) v = {{v[1], v[0], v[3], v[2]}};
  if (g.flip / 2 == 1) v = {{v[2], v[3], v[0], v[1]}};
  PLAQOS_UNROLL
  for (int k = 0; k < 12; ++k) {
    Complex<Real>& z = v[k / 3][k % 3];
    if (g.turns % 2 == 1) z = {-z.im, z.re};
    if (g.turns_in(k / 3) >= 2) z = -z;
  }
  return v;
}

}  // namespace plaqos
