#include <cmath>
#include <iomanip>
#include <plaqos/comm/detail/rank_grid.hpp>

#include "gauge_header.hpp"
#include "nersc_keys.hpp"

namespace plaqos::detail {
namespace {

using std::endian;

/// Editors leave blank lines around the header, and a line end after the data.
constexpr int most_stray_blanks = 256;

/// Plaqos escapes the texts of its own headers. Where it knows no ensemble or sequence number it
/// writes these, because some readers insist on both keys.
constexpr std::string_view own_creator = "Plaqos", no_ensemble = "unknown", no_trajectory = "0";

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

std::optional<StatedMean> stated_mean(const NerscKeys& keys, const std::string& key) {
  if (!keys.has(key)) return std::nullopt;
  return parse_mean(key, keys.value(key));
}

GaugeMetadata metadata_of(const NerscKeys& keys) {
  const bool is_own = keys.words("CREATOR") == own_creator;
  const auto stated = [&](const std::string& key, std::string_view placeholder = "") {
    const std::string words = keys.words(key);
    return !is_own ? words : words == placeholder ? "" : unescaped(words);
  };
  GaugeMetadata metadata{
      .ensemble = stated("ENSEMBLE_ID", no_ensemble),
      .trajectory = number_in<std::int64_t>(stated("SEQUENCE_NUMBER", no_trajectory)),
      .lfn = stated("ILDG_LFN"),
      .ensemble_label = stated("ENSEMBLE_LABEL"),
      .date = stated("CREATION_DATE")};
  for (int mu = 0; mu < 4; ++mu) metadata.boundaries[mu] = stated(text("BOUNDARY_", mu + 1));
  return metadata;
}

std::string metadata_lines(const GaugeMetadata& metadata) {
  std::string lines;
  const auto add = [&](const std::string& key, const std::string& words,
                       std::string_view placeholder = "") {
    if (words.empty() && placeholder.empty()) return;
    lines += text(key, " = ", words.empty() ? placeholder : escaped(words), '\n');
  };
  for (int mu = 0; mu < 4; ++mu)
    add(text("BOUNDARY_", mu + 1), metadata.boundaries[mu], "PERIODIC");
  add("ENSEMBLE_ID", metadata.ensemble, no_ensemble);
  add("ENSEMBLE_LABEL", metadata.ensemble_label);
  // A second digit tells trajectory 0 from the placeholder.
  const std::string number = metadata.trajectory ? text(*metadata.trajectory) : "";
  add("SEQUENCE_NUMBER", number == no_trajectory ? "00" : number, no_trajectory);
  add("ILDG_LFN", metadata.lfn);
  add("CREATOR", "", own_creator);
  add("CREATION_DATE", metadata.date);
  return lines;
}

}  // namespace

bool is_nersc(const FileBytes& file) {
  std::string start = file.at(0, most_stray_blanks);
  if (start.starts_with("\xEF\xBB\xBF")) start.erase(0, 3);  // the byte-order mark of UTF-8
  return upper_case(trimmed(start)).starts_with("BEGIN_HEADER");
}

GaugeHeader parse_nersc(const FileBytes& file) {
  const NerscKeys keys(file);
  const std::string floating_point =
      keys.has("FLOATING_POINT") ? keys.value("FLOATING_POINT") : "IEEE32BIG";
  const Precision precision =
      floating_point.starts_with("IEEE64") ? Precision::float64 : Precision::float32;
  GaugeHeader header{.format = GaugeFormat::nersc,
                     .encoding = {precision, endian::big, rows_of(keys.value("DATATYPE"))},
                     .data_offset = keys.length(),
                     .plaquette = stated_mean(keys, "PLAQUETTE"),
                     .link_trace = stated_mean(keys, "LINK_TRACE"),
                     .metadata = metadata_of(keys)};
  for (int mu = 0; mu < 4; ++mu) {
    const std::string key = text("DIMENSION_", mu + 1);
    header.extents[mu] = parse_number<int>(key, keys.value(key));
  }
  if (keys.has("CHECKSUM")) {
    header.checksum = {parse_number<std::uint32_t>("CHECKSUM", keys.value("CHECKSUM")), 0};
  }
  return locate_links(file, header, byte_orders(floating_point));
}

Framing frame_nersc(const GaugeHeader& header) {
  std::string lines =
      "BEGIN_HEADER\nHDR_VERSION = 1.0\nDATATYPE = 4D_SU3_GAUGE_3x3\nSTORAGE_FORMAT = 1.0\n";
  for (int mu = 0; mu < 4; ++mu)
    lines += text("DIMENSION_", mu + 1, " = ", header.extents[mu], '\n');
  lines += text(std::setprecision(15), "LINK_TRACE = ", header.link_trace->value,
                "\nPLAQUETTE = ", header.plaquette->value, '\n');
  lines += text("CHECKSUM = ", std::hex, std::setfill('0'), std::setw(8), (*header.checksum)[0]);
  lines += '\n' + metadata_lines(header.metadata);
  return {text(lines, "FLOATING_POINT = IEEE", 8 * real_bytes(header.encoding.precision),
               "BIG\nEND_HEADER\n")};
}

}  // namespace plaqos::detail
