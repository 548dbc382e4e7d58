#pragma once

#include <plaqos/core/detail/tiles.hpp>

namespace plaqos::detail {

/// The room for a record. In double precision it is whole words, which is how it moves between
/// ranks.
constexpr int stored_reals(Precision precision, int length) {
  return precision == Precision::float64 ? length + length % 2 : length;
}

/// Reals that lie without gaps: what an operator computes once and then only reads. They
/// fill 16-byte words, and any that are left over are each a word of their own. 16-bit reals are
/// whole numbers up to ±fixed_max; the owner scales them.
template <Precision P>
struct SiteRecord {
  using Real = RealOf<P>;
  using Stored = std::conditional_t<P == Precision::fixed16, std::uint16_t, Real>;
  static constexpr int per_word = sizeof(Word) / sizeof(Stored);

  Stored* tile;
  unsigned lane;
  int in_whole_words;

  PLAQOS_INLINE SiteRecord(std::byte* data, unsigned number, int length)
      : tile(reinterpret_cast<Stored*>(data) +
             std::size_t{number - number % tile_width} * stored_reals(P, length)),
        lane(number % tile_width),
        in_whole_words(stored_reals(P, length) / per_word * per_word) {}

  PLAQOS_INLINE Stored& operator[](int k) const {
    if (tile_width == 1 || k >= in_whole_words) return (tile + lane)[k * tile_width];
    return (tile + std::size_t{lane} * per_word)[(k - k % per_word) * tile_width + k % per_word];
  }

  PLAQOS_INLINE void set(int k, Real value) const {
    if constexpr (P == Precision::fixed16) {
      (*this)[k] = static_cast<Stored>(to_fixed(value));
    } else {
      (*this)[k] = value;
    }
  }
};

/// A `SiteRecord` of `Length` reals for each site.
template <Precision P, int Length>
struct SiteRecords {
  using Real = RealOf<P>;

  std::byte* data;
  CacheUse cache_use;

  /// Reals `first` to `first + N - 1`. On a GPU `first` must be a constant after unrolling. Only
  /// 16-bit ones take the scale.
  template <int N>
  PLAQOS_INLINE std::array<Real, N> load(int site, int first, float scale) const {
    const SiteRecord<P> record(data, site, Length);
    std::array<Real, N> reals;
#if defined(__CUDA_ARCH__)
    Word word{};
    PLAQOS_UNROLL
    for (int i = 0; i < N; ++i) {
      const int k = first + i, place = k < record.in_whole_words ? k % record.per_word : 0;
      if (k >= record.in_whole_words) {
        word.bits[0] = load_read_only_bits(&record[k], cache_use);
      } else if (i == 0 || place == 0) {
        // Two ways to one address. The first takes fewer instructions, which long links need. With
        // the second nvcc starts a Wilson hop's loads earlier, which gains it about 2%.
        constexpr bool is_long_link = N > 8 && Length == 8 * N;
        const Word* const address = is_long_link
                                        ? reinterpret_cast<const Word*>(data) +
                                              first_word(site, Length / record.per_word) +
                                              k / record.per_word * tile_width
                                        : reinterpret_cast<const Word*>(&record[k - place]);
        word = load_read_only(address, cache_use);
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
    if constexpr (tile_width == 1) fetch_ahead_on_cpu<N * real_bytes(P)>(&record[first]);
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int i = 0; i < N; ++i) {
      if constexpr (P == Precision::fixed16) {
        reals[i] = from_fixed(record[first + i], 0, scale);
      } else {
        reals[i] = record[first + i];
      }
    }
#endif
    return reals;
  }

  /// Starts to fetch a part of the tile of `site`. A warp with all its sites covers the whole.
  PLAQOS_INLINE void prefetch_tile(int site) const {
    prefetch(data + std::size_t{1U * site} * stored_reals(P, Length) * real_bytes(P));
  }

  PLAQOS_INLINE void set(int site, int k, Real value) const {
    SiteRecord<P>(data, site, Length).set(k, value);
  }
};

}  // namespace plaqos::detail
