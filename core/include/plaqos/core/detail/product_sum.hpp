#pragma once

#include <plaqos/core/colour.hpp>

namespace plaqos::detail {

#if defined(__CUDACC__)

/// A running sum of matrices times vectors: what a hop spends its arithmetic on.
template <std::floating_point Real>
class ProductSum {
 public:
  /// += m v
  PLAQOS_INLINE void add(const ColourMatrix<Real>& m, const ColourVector<Real>& v) {
    sum_ = multiply_add(m, v, sum_);
  }
  /// -= m† v
  PLAQOS_INLINE void subtract_adjoint(const ColourMatrix<Real>& m, const ColourVector<Real>& v) {
    sum_ = multiply_add(adjoint(m), -v, sum_);
  }
  PLAQOS_INLINE void scale(Real factor) { sum_ = factor * sum_; }
  PLAQOS_INLINE ColourVector<Real> total() const { return sum_; }

 private:
  ColourVector<Real> sum_{};
};

#else

/// The same in a CPU's vector registers. The products with the real and with the imaginary parts
/// of v are summed apart, so that nothing is shuffled until the end.
template <std::floating_point Real>
class ProductSum {
 public:
  PLAQOS_INLINE void add(const ColourMatrix<Real>& m, const ColourVector<Real>& v) {
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int j = 0; j < 3; ++j) plain_.add(m.column(j), v[j]);
  }
  PLAQOS_INLINE void subtract_adjoint(const ColourMatrix<Real>& m, const ColourVector<Real>& v) {
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int i = 0; i < 3; ++i) adjoint_.add(m[i], v[i]);
  }
  PLAQOS_INLINE void scale(Real factor) {
    plain_.scale(factor);
    adjoint_.scale(factor);
  }
  PLAQOS_INLINE ColourVector<Real> total() const {
    const Complex<Real> i{0, 1};
    return multiply_add(i, plain_.by_im.vector() - conj(adjoint_.by_im.vector()),
                        plain_.by_re.vector() - conj(adjoint_.by_re.vector()));
  }

 private:
  struct Lanes {
    using Four [[gnu::vector_size(4 * sizeof(Real))]] = Real;
    Four first, last;

    PLAQOS_INLINE void add(const ColourVector<Real>& v, Real factor) {
      first += Four{v[0].re, v[0].im, v[1].re, v[1].im} * factor;
      last += Four{v[2].re, v[2].im, 0, 0} * factor;
    }
    PLAQOS_INLINE void scale(Real factor) {
      first *= factor;
      last *= factor;
    }
    PLAQOS_INLINE ColourVector<Real> vector() const {
      return {{{{first[0], first[1]}, {first[2], first[3]}, {last[0], last[1]}}}};
    }
  };

  struct Parts {
    Lanes by_re, by_im;

    PLAQOS_INLINE void add(const ColourVector<Real>& v, Complex<Real> factor) {
      by_re.add(v, factor.re);
      by_im.add(v, factor.im);
    }
    PLAQOS_INLINE void scale(Real factor) {
      by_re.scale(factor);
      by_im.scale(factor);
    }
  };

  Parts plain_{}, adjoint_{};
};

#endif

}  // namespace plaqos::detail
