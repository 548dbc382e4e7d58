#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <plaqos/core/detail/require.hpp>
#include <string_view>

// Words and numbers in headers.

namespace plaqos::detail {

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

std::string upper_case(std::string_view words);

inline bool starts_with_comment(std::string_view words) {
  return words.starts_with('#') || words.starts_with('!') || words.starts_with("//") ||
         words.starts_with("/*");
}

/// Printable ASCII that no header takes for its own syntax: other bytes become %XX, as in a URL.
std::string escaped(std::string_view words);
std::string unescaped(std::string_view words);

/// The number that is all of `words`. Unsigned ones are checksums, and so hexadecimal.
template <class Number>
std::optional<Number> number_in(std::string_view words) {
  std::string digits = upper_case(trimmed(words));
  if (std::is_unsigned_v<Number> && digits.starts_with("0X")) digits.erase(0, 2);
  if (digits.starts_with('+')) digits.erase(0, 1);
  const char* end = digits.data() + digits.size();
  Number value{};
  std::from_chars_result result{};
  if constexpr (std::is_integral_v<Number>) {
    result = std::from_chars(digits.data(), end, value, std::is_unsigned_v<Number> ? 16 : 10);
  } else {
    std::replace(digits.begin(), digits.end(), 'D', 'E');  // Fortran's exponent
    result = std::from_chars(digits.data(), end, value);
  }
  return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

/// The same for the value of `key`, which has to be a number.
template <class Number>
Number parse_number(std::string_view key, std::string_view words) {
  const std::optional<Number> value = number_in<Number>(words);
  require(value.has_value(), "its ", key, " is ", shown(words), ", not ",
          std::is_unsigned_v<Number>   ? "a hexadecimal number of 32 bits"
          : std::is_integral_v<Number> ? "a whole number within the limits"
                                       : "a number");
  return *value;
}

/// A plaquette or link trace that a header states, and how far the true one may lie from it.
struct StatedMean {
  double value;
  double tolerance;

  bool operator==(const StatedMean&) const = default;
};

/// With the tolerance that its digits allow.
StatedMean parse_mean(std::string_view key, std::string_view words);

}  // namespace plaqos::detail
