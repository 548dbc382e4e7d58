#pragma once

#include <Kokkos_Macros.hpp>
#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <plaqos/core/colour.hpp>
#include <plaqos/core/detail/cached_words.hpp>
#include <plaqos/core/detail/precision.hpp>

// How numbers lie in memory. A record (a colour vector, a matrix, the links of a site) is cut into
// words of up to 16 bytes. A tile holds word 0 of `tile_width` consecutive records, then word 1,
// and so on, so that the threads of a warp load one contiguous run.

namespace plaqos::detail {

/// A host build can take a GPU's tiles, teams and defaults, so that tests reach them without one.
#if defined(KOKKOS_ENABLE_CUDA) || defined(PLAQOS_GPU_SHAPES)
inline constexpr bool has_gpu_shapes = true;
#else
inline constexpr bool has_gpu_shapes = false;
#endif

inline constexpr int tile_width = has_gpu_shapes ? 32 : 1;

/// Where word 0 of a record lies, counted in words; the next ones follow `tile_width` apart.
PLAQOS_INLINE std::size_t first_word(int record, int words_per_record) {
  const unsigned lane = static_cast<unsigned>(record) % tile_width;
  return std::size_t{static_cast<unsigned>(record) - lane} * words_per_record + lane;
}

/// Record k of a site that has `count` of them.
PLAQOS_INLINE int site_record(int site, int k, int count, int turn = 0) {
  return (site & -tile_width) * count + k * tile_width + ((site + turn) & (tile_width - 1));
}

/// Spinors lie this many places further round their tile. The end of a row along x and the start of
/// the next then share an access to memory, which halves the time to gather an x face.
inline constexpr int spinor_turn = 2;

/// The record that holds one of a site's `components` colour vectors in a fermion field.
PLAQOS_INLINE int vector_record(int site, int component, int components) {
  return site_record(site, component, components, components >= 4 ? spinor_turn : 0);
}

// 16-bit numbers are whole numbers up to ±fixed_max, stored with 2^15 added. Placed in the mantissa
// of 2^23 they become scaled floats by one multiply-add, at four times the rate of a GPU's
// conversion unit.
inline constexpr float fixed_max = 32512;
inline constexpr float fixed_offset = 0x1p23F + 0x1p15F;

/// The scale for numbers up to `largest`. It has so few bits that its product with `fixed_offset`
/// is exact, and enough that `largest` becomes `fixed_max`: rounding a second time changes nothing.
PLAQOS_INLINE float fixed_scale_for(float largest) {
  constexpr std::uint32_t not_a_number = 0x7FC00000, near_two = 0x7F0000;
  const auto exact = std::bit_cast<std::uint32_t>(largest * (1 / fixed_max));
  const std::uint32_t bits = exact < not_a_number ? exact : not_a_number;
  const std::uint32_t unit = (bits & near_two) == near_two ? 512 : 256;
  return std::bit_cast<float>((bits + unit / 2) & -unit);
}

/// One of a pair of 16-bit numbers, times 1 or a scale from `fixed_scale_for`.
PLAQOS_INLINE float from_fixed(std::uint32_t pair, int which, float scale = 1) {
#if defined(__CUDA_ARCH__)
  const float placed =
      __uint_as_float(__byte_perm(pair, 0x4B000000U, which == 0 ? 0x7610 : 0x7632));
  return fmaf(placed, scale, -fixed_offset * scale);
#else
  const auto placed = std::bit_cast<float>(0x4B000000U | (pair >> (16 * which) & 0xFFFFU));
  return scale * (placed - fixed_offset);
#endif
}

PLAQOS_INLINE Complex<float> complex_from_fixed(std::uint32_t pair, float scale = 1) {
  return {from_fixed(pair, 0, scale), from_fixed(pair, 1, scale)};
}

PLAQOS_INLINE std::uint32_t to_fixed(float value) {
  return std::bit_cast<std::uint32_t>(value + fixed_offset) & 0xFFFFU;
}

PLAQOS_INLINE std::uint32_t to_fixed(Complex<float> z) {
#if defined(__CUDA_ARCH__)
  return __byte_perm(__float_as_uint(z.re + fixed_offset), __float_as_uint(z.im + fixed_offset),
                     0x5410);
#else
  return to_fixed(z.re) | to_fixed(z.im) << 16;
#endif
}

/// max(|a|, |b|). A NaN is the largest: it then reaches the scale and is not lost.
PLAQOS_INLINE float larger_size(float a, float b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  float larger;
  asm("max.NaN.f32 %0, %1, %2;" : "=f"(larger) : "f"(fabsf(a)), "f"(fabsf(b)));
  return larger;
#else
  return std::bit_cast<float>(std::max(std::bit_cast<std::uint32_t>(a) & 0x7FFFFFFFU,
                                       std::bit_cast<std::uint32_t>(b) & 0x7FFFFFFFU));
#endif
}

template <Precision P>
PLAQOS_INLINE ColourVector<RealOf<P>> load_vector(const std::byte* field, int record) {
  ColourVector<RealOf<P>> v;
  if constexpr (P == Precision::fixed16) {
    const Word word = reinterpret_cast<const Word*>(field)[static_cast<unsigned>(record)];
    const auto scale = std::bit_cast<float>(word.bits[3]);
    PLAQOS_UNROLL
    for (int c = 0; c < 3; ++c) v[c] = complex_from_fixed(word.bits[c], scale);
  } else {
    const auto* words = reinterpret_cast<const Complex<RealOf<P>>*>(field) + first_word(record, 3);
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int c = 0; c < 3; ++c) {
      // Copied whole into v, g++ would send it through the stack.
      const Complex<RealOf<P>> word = words[c * tile_width];
      v[c] = {word.re, word.im};
    }
  }
  return v;
}

template <Precision P>
PLAQOS_INLINE void store_vector(std::byte* field, int record, const ColourVector<RealOf<P>>& v,
                                std::optional<CacheUse> use = {}) {
  if constexpr (P == Precision::fixed16) {
    float largest = larger_size(v[0].re, v[0].im);
    PLAQOS_UNROLL
    for (int c = 1; c < 3; ++c) largest = larger_size(largest, larger_size(v[c].re, v[c].im));
    const float scale = fixed_scale_for(largest);
    const float inverse = scale > 0x1p-126F ? reciprocal(scale) : 0;
    Word word;
    PLAQOS_UNROLL
    for (int c = 0; c < 3; ++c) {
      word.bits[c] = to_fixed(inverse * v[c]);
    }
    word.bits[3] = std::bit_cast<std::uint32_t>(scale);
    store_word(reinterpret_cast<Word*>(field) + static_cast<unsigned>(record), word, use);
  } else {
    auto* words = reinterpret_cast<Complex<RealOf<P>>*>(field) + first_word(record, 3);
    PLAQOS_UNROLL
    for (int c = 0; c < 3; ++c) store_word(words + c * tile_width, v[c], use);
  }
}

}  // namespace plaqos::detail
