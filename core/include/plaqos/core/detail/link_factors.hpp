#pragma once

#include <plaqos/core/detail/half_spinor.hpp>
#include <plaqos/core/detail/link_compression.hpp>
#include <plaqos/core/types.hpp>

namespace plaqos::detail {

/// A link of 8 reals, or its adjoint, kept as the product that those reals describe:
///
///   | -phase  0 |
///   |  0      W | R,    where W is 2x2, and R reflects along (1, y1, y2).
///
/// For a few vectors, applying the factors in turn is cheaper than multiplying them out.
template <std::floating_point Real>
class LinkFactors {
 public:
  using Scalar = Complex<Real>;
  using Vector = ColourVector<Real>;

  PLAQOS_INLINE LinkFactors(const Reals<Real, 8>& stored, Scalar determinant, Dagger dagger)
      : phase_(sphere::decode_phase(stored[0])),
        y1_{stored[1], stored[2]},
        y2_{stored[3], stored[4]},
        ratio_(reciprocal(Real{0.5} + Real{0.5} * (norm2(y1_) + norm2(y2_)))),
        dagger_(dagger) {
    const Reals<Real, 4> ab = sphere::decode<3>(stored.data() + 5);
    const Scalar a{ab[0], ab[1]};
    const Scalar b{ab[2], ab[3]};
    const Scalar rest = determinant * conj(phase_);
    w_ = {a, b, -(rest * conj(b)), rest * conj(a)};
  }

  PLAQOS_INLINE friend Vector operator*(const LinkFactors& u, const Vector& v) {
    const auto& [a, b, c, d] = u.w_;
    if (u.dagger_ == Dagger::yes) {
      return u.reflected(turned(conj(u.phase_), {conj(a), conj(c), conj(b), conj(d)}, v));
    }
    return turned(u.phase_, u.w_, u.reflected(v));
  }
  PLAQOS_INLINE friend HalfSpinor<Real> operator*(const LinkFactors& u, const HalfSpinor<Real>& h) {
    return {{u * h.spins[0], u * h.spins[1]}};
  }

 private:
  PLAQOS_INLINE Vector reflected(const Vector& v) const {
    const Scalar along = multiply_add(y2_, v[2], multiply_add(y1_, v[1], v[0]));
    const Scalar step = -ratio_ * along;
    return {
        {v[0] + step, multiply_add(conj(y1_), step, v[1]), multiply_add(conj(y2_), step, v[2])}};
  }

  PLAQOS_INLINE static Vector turned(Scalar phase, const std::array<Scalar, 4>& w,
                                     const Vector& v) {
    return {{-phase * v[0], multiply_add(w[1], v[2], w[0] * v[1]),
             multiply_add(w[3], v[2], w[2] * v[1])}};
  }

  Scalar phase_, y1_, y2_;
  Real ratio_;
  Dagger dagger_;
  std::array<Scalar, 4> w_;
};

}  // namespace plaqos::detail
