#pragma once

#include <plaqos/core/detail/chiral_block.hpp>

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

#endif

/// (m + i twist) v, where m is a number or a block.
template <class Factor, class Real>
PLAQOS_INLINE HalfSpinor<Real> twisted_product(const Factor& m, Real twist,
                                               const HalfSpinor<Real>& v) {
  return m * v + twist * times_i(v);
}

}  // namespace plaqos::detail
