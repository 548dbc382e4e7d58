#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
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

inline constexpr std::string_view blanks = " \t\r\n";

inline std::string_view trimmed(std::string_view words) {
  words.remove_prefix(std::min(words.find_first_not_of(blanks), words.size()));
  return words.substr(0, words.find_last_not_of(blanks) + 1);
}

/// A file's text, made safe and short enough for a message.
inline std::string shown(std::string_view words) {
  constexpr std::size_t most = 60;
  std::string safe(words.substr(0, most));
  std::replace_if(
      safe.begin(), safe.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return "'" + safe + (words.size() > most ? "...'" : "'");
}

/// The number that is all of `words`, the value of `key`. Unsigned ones are checksums, and so
/// hexadecimal.
template <class Number>
Number parse_number(std::string_view key, std::string_view words) {
  constexpr bool is_hex = std::is_unsigned_v<Number>;
  std::string_view digits = trimmed(words);
  if (is_hex && (digits.starts_with("0x") || digits.starts_with("0X"))) digits.remove_prefix(2);
  if (digits.starts_with('+')) digits.remove_prefix(1);
  const char* end = digits.data() + digits.size();
  Number value{};
  std::from_chars_result result{};
  if constexpr (is_hex) {
    result = std::from_chars(digits.data(), end, value, 16);
  } else {
    result = std::from_chars(digits.data(), end, value);
  }
  require(result.ec == std::errc() && result.ptr == end, "its ", key, " is ", shown(words),
          ", not ",
          is_hex                       ? "a hexadecimal number of 32 bits"
          : std::is_integral_v<Number> ? "a whole number within the limits"
                                       : "a number");
  return value;
}

}  // namespace plaqos::detail
