#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <plaqos/core/detail/portable.hpp>
#include <plaqos/core/detail/require.hpp>
#include <string_view>

namespace plaqos::detail {

/// What a header parser sees of a file, which lets tests feed it from memory.
struct FileBytes {
  std::int64_t size;
  std::function<void(std::int64_t offset, std::string& bytes)> fill;

  /// Up to `count` bytes: fewer at the end of the file.
  std::string at(std::int64_t offset, std::int64_t count) const {
    std::string bytes(std::clamp<std::int64_t>(size - offset, 0, count), '\0');
    if (!bytes.empty()) fill(offset, bytes);
    return bytes;
  }
};

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

PLAQOS_INLINE std::uint32_t byte_swapped(std::uint32_t x) {
  return x << 24 | (x & 0xFF00U) << 8 | (x >> 8 & 0xFF00U) | x >> 24;
}

PLAQOS_INLINE std::uint64_t byte_swapped(std::uint64_t x) {
  return std::uint64_t{byte_swapped(static_cast<std::uint32_t>(x))} << 32 |
         byte_swapped(static_cast<std::uint32_t>(x >> 32));
}

/// From a byte order to this machine's, or back.
template <std::unsigned_integral Bits>
PLAQOS_INLINE Bits reordered(Bits bits, std::endian order) {
  return order == std::endian::native ? bits : byte_swapped(bits);
}

/// A number of 4 or 8 bytes, at any alignment.
template <class T>
T load_number(const void* bytes, std::endian order) {
  BitsOf<T> bits;
  std::memcpy(&bits, bytes, sizeof(T));
  return std::bit_cast<T>(reordered(bits, order));
}

inline double load_real(const void* bytes, Precision precision, std::endian order) {
  return precision == Precision::float64 ? load_number<double>(bytes, order)
                                         : load_number<float>(bytes, order);
}

template <class T>
std::string bytes_of(T value, std::endian order) {
  const BitsOf<T> bits = reordered(std::bit_cast<BitsOf<T>>(value), order);
  return {reinterpret_cast<const char*>(&bits), sizeof(T)};
}

}  // namespace plaqos::detail
