#include "nersc_keys.hpp"

#include "header_text.hpp"

namespace plaqos::detail {
namespace {

constexpr int most_header_bytes = 1 << 20;

/// A comment starts after a blank, since a name or a URL may hold the same characters, and a label
/// such as "run #3" has none.
std::string_view without_comment(std::string_view line) {
  for (std::size_t i = 0; i < line.size(); ++i) {
    const bool follows_blank = i == 0 || line[i - 1] == ' ' || line[i - 1] == '\t';
    const bool is_numbering = line[i] == '#' && line.find_first_of("0123456789", i) == i + 1;
    if (follows_blank && !is_numbering && starts_with_comment(line.substr(i)))
      return trimmed(line.substr(0, i));
  }
  return trimmed(line);
}

/// No number or keyword holds these characters, so there a comment needs no blank.
std::string token_of(std::string_view value) {
  return upper_case(trimmed(value.substr(0, value.find_first_of("#!;"))));
}

}  // namespace

NerscKeys::NerscKeys(const FileBytes& file) {
  const std::string start = file.at(0, most_header_bytes);
  const std::string_view bytes = start;
  while (true) {
    const std::size_t end = bytes.find_first_of("\r\n", length_);
    require(end != std::string_view::npos,
            "it is truncated, or has no END_HEADER line in its first ", most_header_bytes,
            " bytes");
    const std::string_view line = without_comment(bytes.substr(length_, end - length_));
    // Where lines end in CR alone, an LF after the last is the first byte of the links.
    const bool is_pair =
        bytes.substr(end, 2) == "\r\n" && (length_ == 0 || bytes[length_ - 1] == '\n');
    length_ = end + (is_pair ? 2 : 1);
    if (token_of(line) == "END_HEADER") return;
    const std::size_t sign = line.find('=');
    if (sign == std::string_view::npos) continue;
    const std::string_view given = trimmed(line.substr(sign + 1));
    if (!given.empty()) values_.emplace(upper_case(trimmed(line.substr(0, sign))), given);
  }
}

std::string NerscKeys::value(const std::string& key) const {
  const auto range = values_.equal_range(key);
  require(range.first != range.second, "its NERSC header has no ", key);
  std::string first = token_of(range.first->second);
  for (auto other = range.first; other != range.second; ++other) {
    require(token_of(other->second) == first, "its NERSC header gives ", key, " twice, as ",
            shown(first), " and ", shown(other->second));
  }
  return first;
}

std::string NerscKeys::words(const std::string& key) const {
  return has(key) ? values_.lower_bound(key)->second : "";
}

}  // namespace plaqos::detail
