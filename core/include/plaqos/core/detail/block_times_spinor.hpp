#pragma once

#include <plaqos/core/detail/chiral_block.hpp>
#include <plaqos/core/types.hpp>

namespace plaqos::detail {

#if defined(__CUDACC__) || defined(PLAQOS_GPU_SHAPES)

template <class Real>
PLAQOS_INLINE HalfSpinor<Real> operator*(const ChiralBlock<Real>& m, const HalfSpinor<Real>& v) {
  HalfSpinor<Real> product;
  PLAQOS_UNROLL
  for (int i = 0; i < 6; ++i) {
    product[i] = m.diagonal[i] * v[i];
    PLAQOS_UNROLL
    for (int k = 0; k < 6; ++k) {
      if (k != i) product[i] = multiply_add(m(i, k), v[k], product[i]);
    }
  }
  return product;
}

#else

/// (m + i twist) v in a CPU's vector registers. Each holds a number of v beside i times it, so that
/// a complex product is one instruction, and the halves are added at the end.
template <class Real>
PLAQOS_SHARED_CODE HalfSpinor<Real> twisted_product(const ChiralBlock<Real>& m, Real twist,
                                                    const HalfSpinor<Real>& v) {
  using Four [[gnu::vector_size(4 * sizeof(Real))]] = Real;
  Four plain[6], conjugate[6], sums[6];
  PLAQOS_UNROLL_ON_CPU_TOO
  for (int i = 0; i < 6; ++i) {
    const Four parts{v[i].re, v[i].im, v[i].im, v[i].re};
    plain[i] = parts * Four{1, 1, -1, 1};
    conjugate[i] = parts * Four{1, 1, 1, -1};
    sums[i] = plain[i] * Four{m.diagonal[i], m.diagonal[i], twist, twist};
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int k = 0; k < i; ++k) {
      const Complex<Real> z = m.below(i, k);
      const Four factor{z.re, z.re, z.im, z.im};
      sums[i] += factor * plain[k];
      sums[k] += factor * conjugate[i];
    }
  }
  HalfSpinor<Real> product;
  PLAQOS_UNROLL_ON_CPU_TOO
  for (int i = 0; i < 6; ++i) {
    const Four sum = sums[i] + Four{sums[i][2], sums[i][3], sums[i][0], sums[i][1]};
    product[i] = {sum[0], sum[1]};
  }
  return product;
}

template <class Real>
PLAQOS_INLINE HalfSpinor<Real> operator*(const ChiralBlock<Real>& m, const HalfSpinor<Real>& v) {
  return twisted_product(m, Real{0}, v);
}

/// m v or m† v, for any 6x6 matrix stored by columns.
template <class Real>
PLAQOS_SHARED_CODE HalfSpinor<Real> general_product(const std::array<Real, 72>& m, Dagger dagger,
                                                    const HalfSpinor<Real>& v) {
  using Four [[gnu::vector_size(4 * sizeof(Real))]] = Real;
  // Rows 2 j and 2 j + 1 of column k.
  const auto rows = [&](int j, int k) {
    const Real* const first = &m[12 * k + 4 * j];
    return Four{first[0], first[1], first[2], first[3]};
  };
  HalfSpinor<Real> product;
  PLAQOS_UNROLL_ON_CPU_TOO
  for (int j = 0; j < 3 && dagger == Dagger::no; ++j) {
    Four by_re{}, by_im{};
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int k = 0; k < 6; ++k) {
      by_re += rows(j, k) * v[k].re;
      by_im += rows(j, k) * v[k].im;
    }
    const Four sum = by_re + Four{-1, 1, -1, 1} * Four{by_im[1], by_im[0], by_im[3], by_im[2]};
    product[2 * j] = {sum[0], sum[1]};
    product[2 * j + 1] = {sum[2], sum[3]};
  }
  if (dagger == Dagger::no) return product;
  PLAQOS_UNROLL_ON_CPU_TOO
  for (int k = 0; k < 6; ++k) {
    Four re{}, im{};
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int j = 0; j < 3; ++j) {
      const Complex<Real> a = v[2 * j], b = v[2 * j + 1];
      re += rows(j, k) * Four{a.re, a.im, b.re, b.im};
      im += rows(j, k) * Four{a.im, -a.re, b.im, -b.re};
    }
    const Four sum = Four{re[0], im[0], re[2], im[2]} + Four{re[1], im[1], re[3], im[3]};
    product[k] = {sum[0] + sum[2], sum[1] + sum[3]};
  }
  return product;
}

#endif

/// (m + i twist) v, where m is a number or a block.
template <class Factor, class Real>
PLAQOS_INLINE HalfSpinor<Real> twisted_product(const Factor& m, Real twist,
                                               const HalfSpinor<Real>& v) {
  return m * v + twist * times_i(v);
}

}  // namespace plaqos::detail
