#pragma once

#include <plaqos/core/detail/product_sum.hpp>

#if defined(__AVX512F__) && !defined(__CUDACC__)
#include <immintrin.h>
#endif

namespace plaqos::detail {

#if defined(__AVX512F__) && !defined(__CUDACC__)

/// A running sum of Re tr a b (c d)†, where one of a CPU's registers holds a whole row.
class PathOverlap {
 public:
  using Matrix = ColourMatrix<double>;

  PLAQOS_INLINE void add(const Matrix& a, const Matrix& b, const Matrix& c, const Matrix& d) {
    const auto row = [&](int i) { return times(a[i], b) * times(c[i], d); };
    sum_ += row(0) + row(1) + row(2);
  }
  PLAQOS_INLINE double total() const {
    return (sum_[0] + sum_[1]) + (sum_[2] + sum_[3]) + (sum_[4] + sum_[5]);
  }

 private:
  PLAQOS_INLINE static __m512d times(const ColourVector<double>& v, const Matrix& m) {
    const auto row = [&](int k) { return _mm512_maskz_loadu_pd(0x3F, &m[k]); };
    const __m512d by_re = v[0].re * row(0) + v[1].re * row(1) + v[2].re * row(2);
    const __m512d by_im = v[0].im * row(0) + v[1].im * row(1) + v[2].im * row(2);
    const __m512d swapped{by_im[1], by_im[0], by_im[3], by_im[2],
                          by_im[5], by_im[4], by_im[7], by_im[6]};
    return by_re + __m512d{-1, 1, -1, 1, -1, 1, 0, 0} * swapped;
  }

  __m512d sum_{};
};

#else

/// A running sum of Re tr a b (c d)†.
class PathOverlap {
 public:
  using Matrix = ColourMatrix<double>;

  PLAQOS_INLINE void add(const Matrix& a, const Matrix& b, const Matrix& c, const Matrix& d) {
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int i = 0; i < 3; ++i) sum_ += real(dot(times(a[i], b), times(c[i], d)));
  }
  PLAQOS_INLINE double total() const { return sum_; }

 private:
  PLAQOS_INLINE static ColourVector<double> times(const ColourVector<double>& v, const Matrix& m) {
    ProductSum<double> product;
    product.add({{m.column(0), m.column(1), m.column(2)}}, v);
    return product.total();
  }

  double sum_ = 0;
};

#endif

}  // namespace plaqos::detail
