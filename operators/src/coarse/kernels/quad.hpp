#pragma once

#include <plaqos/core/detail/tile_product.hpp>
#include <plaqos/operators/coarse/detail/level_access.hpp>

// The dense matrices of multigrid are read four complex numbers at a time.

namespace plaqos::detail {

struct alignas(16) Quad {
  std::array<float, 8> reals;

  PLAQOS_INLINE Single operator[](int i) const { return {reals[2 * i], reals[2 * i + 1]}; }
  PLAQOS_INLINE void set(int i, Single number) {
    reals[2 * i] = number.re;
    reals[2 * i + 1] = number.im;
  }
};

PLAQOS_INLINE Quad unpacked(const Quad& quad) { return quad; }

/// From 16-bit storage, without its scale.
PLAQOS_INLINE Quad unpacked(const Word& word) {
  Quad quad;
  PLAQOS_UNROLL
  for (int k = 0; k < 8; ++k) quad.reals[k] = from_fixed(word.bits[k / 2], k % 2);
  return quad;
}

/// `factor` times the quad, in 16 bits.
PLAQOS_INLINE Word packed(const Quad& quad, float factor) {
  Word word;
  PLAQOS_UNROLL
  for (int k = 0; k < 4; ++k) {
    word.bits[k] = to_fixed(factor * quad[k].re) | to_fixed(factor * quad[k].im) << 16;
  }
  return word;
}

/// Numbers 2 i and 2 i + 1 of an array of quads.
PLAQOS_INLINE TwoNumbers two_numbers(const Quad* quads, int i) {
  return reinterpret_cast<const TwoNumbers*>(quads)[i];
}

PLAQOS_INLINE TwoNumbers two_numbers(const Word* quads, int i) {
  const std::uint64_t bits = reinterpret_cast<const std::uint64_t*>(quads)[i];
  return {complex_from_fixed(bits), complex_from_fixed(bits >> 32)};
}

/// A sum of quads, each times a number x. The real and imaginary parts of x have sums of their
/// own, so that a CPU needs no shuffles.
struct QuadSum {
  std::array<float, 8> by_re{}, by_im{};

  PLAQOS_INLINE void add(const Quad& quad, Single x) {
    PLAQOS_UNROLL
    for (int k = 0; k < 8; ++k) {
      by_re[k] += quad.reals[k] * x.re;
      by_im[k] += quad.reals[k] * x.im;
    }
  }
  /// Of quad[i] x.
  PLAQOS_INLINE Single product(int i) const {
    return {by_re[2 * i] - by_im[2 * i + 1], by_im[2 * i] + by_re[2 * i + 1]};
  }
  /// Of conj(quad[i]) x.
  PLAQOS_INLINE Single conjugate_product(int i) const {
    return {by_re[2 * i] + by_im[2 * i + 1], by_im[2 * i] - by_re[2 * i + 1]};
  }
};

/// Adds up number i of the partial results that `slices` threads have left, `length` numbers each.
PLAQOS_INLINE Single sum_of_slices(const Single* partial, int slices, int length, int i) {
  Single sum{};
  for (int slice = 0; slice < slices; ++slice) sum = sum + partial[slice * length + i];
  return sum;
}

}  // namespace plaqos::detail
