#pragma once

#include <plaqos/core/detail/bounds.hpp>
#include <plaqos/core/detail/memory_hints.hpp>
#include <plaqos/core/detail/tiles.hpp>
#include <plaqos/fields/detail/site_array.hpp>

// How kernels read and write values of any type in tiles.

namespace plaqos::detail {

/// `Bytes` that one instruction loads.
template <int Bytes>
struct alignas(Bytes) RawWord {
  using Piece = std::conditional_t<Bytes % 4 == 0, std::uint32_t, std::uint8_t>;
  std::array<Piece, Bytes / sizeof(Piece)> pieces;
};

template <class T>
struct WordOf {
  using Type = RawWord<word_bytes(sizeof(T))>;
};

// Complex numbers are loaded as such, so that the compiler need not see through their bits.
template <SiteAlgebra T>
requires(word_bytes(sizeof(T)) == sizeof(Complex<typename T::RealPart>)) struct WordOf<T> {
  using Type = Complex<typename T::RealPart>;
};

/// One value in memory.
template <class T>
class TiledValue {
 public:
  PLAQOS_INLINE TiledValue(std::byte* array, int record)
      : first_(reinterpret_cast<Piece*>(array) + first_word(record, words)) {}

  PLAQOS_INLINE T load() const {
    if constexpr (tile_width == 1) {
      return *reinterpret_cast<const T*>(first_);
    } else {
      std::array<Piece, words> pieces;
      PLAQOS_UNROLL
      for (int k = 0; k < words; ++k) pieces[k] = first_[k * tile_width];
      return std::bit_cast<T>(pieces);
    }
  }

  /// The same, but a reference where the value lies in one piece.
  PLAQOS_INLINE decltype(auto) view() const {
    if constexpr (tile_width == 1) {
      fetch_ahead_on_cpu<sizeof(T)>(first_);
      return *reinterpret_cast<const T*>(first_);
    } else {
      return load();
    }
  }

  PLAQOS_INLINE void store(const T& value) const {
    if constexpr (tile_width == 1) {
      *reinterpret_cast<T*>(first_) = value;
    } else {
      const auto pieces = std::bit_cast<std::array<Piece, words>>(value);
      PLAQOS_UNROLL
      for (int k = 0; k < words; ++k) first_[k * tile_width] = pieces[k];
    }
  }

 private:
  using Piece = typename WordOf<T>::Type;
  static constexpr int words = sizeof(T) / word_bytes(sizeof(T));

  Piece* first_;
};

/// A view of a SiteArray. It owns nothing.
struct SiteValues {
  std::byte* data;
  std::size_t stride;
  int count, volume;

  explicit SiteValues(const SiteArray& array)
      : data(array.data()),
        stride(array.stride()),
        count(array.count()),
        volume(static_cast<int>(array.lattice().local_volume())) {}

  PLAQOS_INLINE void check_value(int k) const {
    check_bounds(in_range(k, count), "plaqos: a field has no value of this number at a site\n");
  }

  template <class T>
  PLAQOS_INLINE TiledValue<T> at(int site, int k) const {
    check_site(site, volume);
    check_value(k);
    return {data + k * stride, site};
  }
};

}  // namespace plaqos::detail
