#pragma once

#include <plaqos/core/detail/half_spinor.hpp>
#include <plaqos/core/detail/link_factors.hpp>

// The form in which a Wilson hop carries half spinors: `HopHalf`, and `HopSpinor` for two of them.

namespace plaqos::detail {

#if defined(__CUDACC__) || defined(PLAQOS_GPU_SHAPES)

template <std::floating_point Real>
using HopHalf = HalfSpinor<Real>;

template <std::floating_point Real>
using HopSpinor = ChiralSpinor<Real>;

#else

/// A half spinor in a CPU's vector registers. Each holds both spins of one colour, so that a link's
/// numbers are common factors and a gamma matrix is a shuffle.
template <std::floating_point Real>
struct HopHalf {
  using Four [[gnu::vector_size(4 * sizeof(Real))]] = Real;

  Four colours[3]{};

  HopHalf() = default;
  PLAQOS_INLINE HopHalf(const HalfSpinor<Real>& h) {
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int c = 0; c < 3; ++c) colours[c] = Four{h[c].re, h[c].im, h[3 + c].re, h[3 + c].im};
  }

  PLAQOS_INLINE operator HalfSpinor<Real>() const {
    HalfSpinor<Real> h;
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int k = 0; k < 6; ++k) h[k] = {colours[k % 3][k / 3 * 2], colours[k % 3][k / 3 * 2 + 1]};
    return h;
  }

  /// Lane k takes `signs[k]` times lane `k ^ Flip`.
  template <int Flip>
  PLAQOS_INLINE HopHalf shuffled(const Four& signs) const {
    HopHalf h;
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int c = 0; c < 3; ++c) {
      const Four& v = colours[c];
      h.colours[c] = signs * Four{v[Flip], v[1 ^ Flip], v[2 ^ Flip], v[3 ^ Flip]};
    }
    return h;
  }

  PLAQOS_INLINE friend HopHalf gamma_block(int mu, const HopHalf& h) {
    if (mu == 0) return h.template shuffled<3>(Four{1, -1, 1, -1});
    if (mu == 1) return h.template shuffled<2>(Four{-1, -1, 1, 1});
    if (mu == 2) return h.template shuffled<1>(Four{1, -1, -1, 1});
    return -1 * h;
  }

  PLAQOS_INLINE friend HopHalf operator+(const HopHalf& a, const HopHalf& b) {
    HopHalf sum;
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int c = 0; c < 3; ++c) sum.colours[c] = a.colours[c] + b.colours[c];
    return sum;
  }

  PLAQOS_INLINE friend HopHalf operator*(Real a, const HopHalf& h) {
    return h.template shuffled<0>(Four{a, a, a, a});
  }

  PLAQOS_INLINE friend HopHalf operator*(const ColourMatrix<Real>& u, const HopHalf& h) {
    HopHalf by_re, by_im;
    const auto& [a, b, c] = h.colours;
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int i = 0; i < 3; ++i) {
      by_re.colours[i] = u[i][0].re * a + u[i][1].re * b + u[i][2].re * c;
      by_im.colours[i] = u[i][0].im * a + u[i][1].im * b + u[i][2].im * c;
    }
    return by_re + by_im.template shuffled<1>(Four{-1, 1, -1, 1});
  }

  PLAQOS_INLINE friend HopHalf operator*(const LinkFactors<Real>& u, const HopHalf& h) {
    return u * HalfSpinor<Real>(h);
  }
};

template <std::floating_point Real>
using HopSpinor = std::array<HopHalf<Real>, 2>;

#endif

}  // namespace plaqos::detail
