#include "header_text.hpp"

#include <cmath>
#include <iomanip>

namespace plaqos::detail {

std::string upper_case(std::string_view words) {
  std::string result(words);
  for (char& c : result) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return result;
}

std::string escaped(std::string_view words) {
  const std::string capitals = upper_case(words);
  std::string result;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto byte = static_cast<unsigned char>(words[i]);
    const bool is_outer_blank = byte == ' ' && (i == 0 || i + 1 == words.size());
    const bool starts_comment =
        (i == 0 || words[i - 1] == ' ') && starts_with_comment(words.substr(i));
    // Other programs end a NERSC header at this word anywhere in a line.
    const bool ends_header = capitals.compare(i, 10, "END_HEADER") == 0;
    if (byte < ' ' || byte > '~' || byte == '%' || is_outer_blank || starts_comment ||
        ends_header) {
      result += text('%', std::hex, std::uppercase, std::setfill('0'), std::setw(2), int{byte});
    } else {
      result += words[i];
    }
  }
  return result;
}

std::string unescaped(std::string_view words) {
  std::string result;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::optional<unsigned> byte = words[i] == '%' && i + 2 < words.size()
                                             ? number_in<unsigned>(words.substr(i + 1, 2))
                                             : std::nullopt;
    result += byte ? static_cast<char>(*byte) : words[i];
    if (byte) i += 2;
  }
  return result;
}

StatedMean parse_mean(std::string_view key, std::string_view words) {
  const auto value = parse_number<double>(key, words);
  const std::string_view number = trimmed(words);
  const std::size_t end = std::min(number.find_first_of("eEdD"), number.size());
  const double exponent =
      end < number.size() ? number_in<int>(number.substr(end + 1)).value_or(0) : 0;
  const double decimals = static_cast<double>(end - std::min(number.find('.'), end - 1) - 1);
  // Fewer than three places would check nothing, and are taken to lack their trailing zeros.
  const double rounding = 0.5 * std::pow(10.0, -std::max(decimals - exponent, 3.0));
  // The writer may have summed in single precision, or before it rounded the links.
  return {value, std::max(1e-5, rounding + 1e-6)};
}

}  // namespace plaqos::detail
