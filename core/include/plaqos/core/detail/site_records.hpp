#pragma once

#include <plaqos/core/detail/memory_hints.hpp>
#include <plaqos/core/detail/tiles.hpp>

namespace plaqos::detail {

/// `streaming` asks the cache to drop these data first, which leaves it to the fermion field. That
/// pays when the data could not have stayed in it until the next kernel anyway.
enum class CacheUse { keep, streaming };

PLAQOS_INLINE Word load_read_only(const Word* address, [[maybe_unused]] CacheUse use) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  // The hint is an operand, so one compiled kernel serves both uses.
  std::uint64_t keep, streaming;
  asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(keep));
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(streaming));
  Word word;
  asm("ld.global.nc.L1::evict_first.L2::cache_hint.v4.u32 {%0, %1, %2, %3}, [%4], %5;"
      : "=r"(word.bits[0]), "=r"(word.bits[1]), "=r"(word.bits[2]), "=r"(word.bits[3])
      : "l"(address), "l"(use == CacheUse::streaming ? streaming : keep));
  return word;
#else
  return *address;
#endif
}

constexpr int record_words(Precision precision, int length) {
  return (length * real_bytes(precision) + 15) / 16;
}

/// `Length` reals for each site, packed without gaps into 16-byte words: what an operator computes
/// once and then only reads. 16-bit reals are whole numbers up to ±fixed_max; the owner scales
/// them.
template <Precision P, int Length>
struct SiteRecords {
  using Real = RealOf<P>;
  using Stored = std::conditional_t<P == Precision::fixed16, std::uint16_t, Real>;
  static constexpr int per_word = 16 / sizeof(Stored);
  static constexpr int words = record_words(P, Length);

  std::byte* data;
  CacheUse cache_use;

  /// Reals `first` to `first + N - 1`. On a GPU `first` must be a constant after unrolling. Only
  /// 16-bit ones take the scale.
  template <int N>
  PLAQOS_INLINE std::array<Real, N> load(int site, int first, float scale) const {
    std::array<Real, N> reals;
#if defined(__CUDA_ARCH__)
    const Word* record = reinterpret_cast<const Word*>(data) + first_word(site, words);
    Word word{};
    PLAQOS_UNROLL
    for (int i = 0; i < N; ++i) {
      const int place = (first + i) % per_word;
      if (i == 0 || place == 0) {
        word = load_read_only(record + (first + i) / per_word * tile_width, cache_use);
      }
      if constexpr (P == Precision::float64) {
        reals[i] = __hiloint2double(word.bits[2 * place + 1], word.bits[2 * place]);
      } else if constexpr (P == Precision::float32) {
        reals[i] = __uint_as_float(word.bits[place]);
      } else {
        reals[i] = from_fixed(word.bits[place / 2], place % 2, scale);
      }
    }
#else
    if constexpr (tile_width == 1) {
      const Stored* stored = &at(site, 0) + first;
      fetch_ahead_on_cpu<N * sizeof(Stored)>(stored);
      PLAQOS_UNROLL_ON_CPU_TOO
      for (int i = 0; i < N; ++i) reals[i] = to_real(stored[i], scale);
    } else {
      for (int i = 0; i < N; ++i) reals[i] = to_real(at(site, first + i), scale);
    }
#endif
    return reals;
  }

  PLAQOS_INLINE Real get(int site, int k) const { return to_real(at(site, k), 1); }

  PLAQOS_INLINE void set(int site, int k, Real value) const {
    if constexpr (P == Precision::fixed16) {
      at(site, k) = static_cast<Stored>(to_fixed(value));
    } else {
      at(site, k) = value;
    }
  }

 private:
  PLAQOS_INLINE static Real to_real(Stored stored, [[maybe_unused]] float scale) {
    if constexpr (P == Precision::fixed16) {
      return from_fixed(stored, 0, scale);
    } else {
      return stored;
    }
  }

  PLAQOS_INLINE Stored& at(int site, int k) const {
    Stored* record = reinterpret_cast<Stored*>(data) + first_word(site, words) * per_word;
    return record[tile_width == 1 ? k : k / per_word * per_word * tile_width + k % per_word];
  }
};

}  // namespace plaqos::detail
