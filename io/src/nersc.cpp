#include <cmath>
#include <iomanip>
#include <map>
#include <plaqos/comm/detail/rank_grid.hpp>

#include "gauge_header.hpp"

namespace plaqos::detail {
namespace {

using std::endian;

constexpr int most_header_bytes = 1 << 20;
/// Editors leave blank lines around the header, and a line end after the data.
constexpr int most_stray_blanks = 256;

std::string upper_case(std::string_view words) {
  std::string result(words);
  for (char& c : result) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return result;
}

/// The lines `KEY = value` up to END_HEADER, in upper case. Other lines are passed over.
class Keys {
 public:
  explicit Keys(std::string_view bytes) {
    while (true) {
      const std::size_t end = bytes.find_first_of("\r\n", length_);
      require(end != std::string_view::npos,
              "it is truncated, or has no END_HEADER line in its first ", most_header_bytes,
              " bytes");
      const std::string line = upper_case(trimmed(bytes.substr(length_, end - length_)));
      // Where lines end in CR alone, an LF after the last is the first byte of the links.
      const bool is_pair =
          bytes.substr(end, 2) == "\r\n" && (length_ == 0 || bytes[length_ - 1] == '\n');
      length_ = end + (is_pair ? 2 : 1);
      if (line == "END_HEADER") return;
      const std::size_t sign = line.find('=');
      if (sign == std::string::npos) continue;
      const std::string value(trimmed(std::string_view(line).substr(sign + 1)));
      if (!value.empty()) values_.emplace(trimmed(std::string_view(line).substr(0, sign)), value);
    }
  }

  std::int64_t length() const { return static_cast<std::int64_t>(length_); }
  bool has(const std::string& key) const { return values_.contains(key); }

  const std::string& value(const std::string& key) const {
    const auto range = values_.equal_range(key);
    require(range.first != range.second, "its NERSC header has no ", key);
    for (auto other = range.first; other != range.second; ++other) {
      require(other->second == range.first->second, "its NERSC header gives ", key, " twice, as ",
              shown(range.first->second), " and ", shown(other->second));
    }
    return range.first->second;
  }

  template <class Number>
  std::optional<Number> number(const std::string& key) const {
    if (!has(key)) return std::nullopt;
    return parse_number<Number>(key, value(key));
  }

 private:
  std::multimap<std::string, std::string> values_;
  std::size_t length_ = 0;
};

int rows_of(const std::string& datatype) {
  require(datatype == "4D_SU3_GAUGE" || datatype == "4D_SU3_GAUGE_3X3", "its DATATYPE is ",
          shown(datatype), ", not 4D_SU3_GAUGE or 4D_SU3_GAUGE_3x3");
  return datatype == "4D_SU3_GAUGE" ? 2 : 3;
}

/// Programs disagree on what a bare IEEE32 or IEEE64 means.
std::vector<endian> byte_orders(const std::string& floating_point) {
  if (floating_point.starts_with("IEEE32") || floating_point.starts_with("IEEE64")) {
    const std::string order = floating_point.substr(6);
    if (order == "BIG") return {endian::big};
    if (order == "LITTLE") return {endian::little};
    if (order.empty()) return {endian::big, endian::little};
  }
  fail("its FLOATING_POINT is ", shown(floating_point),
       ", not IEEE32 or IEEE64 followed by BIG or LITTLE");
}

bool starts_with_unit_row(const FileBytes& file, const GaugeHeader& header) {
  const LinkEncoding& encoding = header.encoding;
  const int step = real_bytes(encoding.precision);
  const std::string row = file.at(header.data_offset, 6 * step);
  double norm = 0;
  for (int k = 0; k < 6; ++k) {
    norm += std::pow(load_real(&row[k * step], encoding.precision, encoding.byte_order), 2);
  }
  return std::abs(norm - 1) < su3_tolerance;
}

/// Settles where the links start, and in which byte order. Where the text leaves a choice, the
/// first link makes it.
GaugeHeader locate_links(const FileBytes& file, GaugeHeader header,
                         const std::vector<endian>& orders) {
  const std::int64_t text_end = header.data_offset;
  check_extents(header.extents);
  const std::int64_t stray = file.size - text_end - header.data_bytes();
  std::vector<GaugeHeader> choices;
  for (int before = 0; before <= stray && stray <= most_stray_blanks; ++before) {
    header.data_offset = text_end + before;
    const std::string around =
        file.at(text_end, before) + file.at(header.data_offset + header.data_bytes(), stray);
    if (!trimmed(around).empty()) continue;
    for (const endian order : orders) {
      header.encoding.byte_order = order;
      choices.push_back(header);
    }
  }
  if (choices.empty()) require_data_bytes(header, file.size - text_end);
  if (choices.size() > 1) {
    std::erase_if(choices, [&](const GaugeHeader& h) { return !starts_with_unit_row(file, h); });
  }
  require(choices.size() == 1, "its links are ambiguous: ",
          orders.size() > 1 ? "add BIG or LITTLE to its FLOATING_POINT"
                            : "remove the blanks after its END_HEADER line and at its end");
  return choices[0];
}

}  // namespace

bool is_nersc(const FileBytes& file) {
  std::string start = file.at(0, most_stray_blanks);
  if (start.starts_with("\xEF\xBB\xBF")) start.erase(0, 3);  // the byte-order mark of UTF-8
  return upper_case(trimmed(start)).starts_with("BEGIN_HEADER");
}

GaugeHeader parse_nersc(const FileBytes& file) {
  const Keys keys(file.at(0, most_header_bytes));
  const std::string floating_point =
      keys.has("FLOATING_POINT") ? keys.value("FLOATING_POINT") : "IEEE32BIG";
  const Precision precision =
      floating_point.starts_with("IEEE64") ? Precision::float64 : Precision::float32;
  GaugeHeader header{.format = GaugeFormat::nersc,
                     .encoding = {precision, endian::big, rows_of(keys.value("DATATYPE"))},
                     .data_offset = keys.length(),
                     .plaquette = keys.number<double>("PLAQUETTE"),
                     .link_trace = keys.number<double>("LINK_TRACE")};
  for (int mu = 0; mu < 4; ++mu) {
    const std::string key = text("DIMENSION_", mu + 1);
    header.extents[mu] = parse_number<int>(key, keys.value(key));
  }
  if (const auto sum = keys.number<std::uint32_t>("CHECKSUM")) header.checksum = {*sum, 0};
  return locate_links(file, header, byte_orders(floating_point));
}

Framing frame_nersc(const GaugeHeader& header) {
  std::string lines =
      "BEGIN_HEADER\nHDR_VERSION = 1.0\nDATATYPE = 4D_SU3_GAUGE_3x3\nSTORAGE_FORMAT = 1.0\n";
  for (int mu = 0; mu < 4; ++mu)
    lines += text("DIMENSION_", mu + 1, " = ", header.extents[mu], '\n');
  for (int mu = 0; mu < 4; ++mu) lines += text("BOUNDARY_", mu + 1, " = PERIODIC\n");
  lines += text(std::setprecision(15), "LINK_TRACE = ", *header.link_trace,
                "\nPLAQUETTE = ", *header.plaquette, '\n');
  lines += text("CHECKSUM = ", std::hex, std::setfill('0'), std::setw(8), (*header.checksum)[0]);
  // Some readers insist on an ensemble and a sequence number.
  lines += "\nENSEMBLE_ID = unknown\nSEQUENCE_NUMBER = 0\nCREATOR = Plaqos\n";
  return {text(lines, "FLOATING_POINT = IEEE", 8 * real_bytes(header.encoding.precision),
               "BIG\nEND_HEADER\n")};
}

}  // namespace plaqos::detail
