// The headers of fixed length: MILC's, and the one that openQCD and DDalphaAMG share.

#include "gauge_header.hpp"

namespace plaqos::detail {
namespace {

using std::endian;

constexpr std::int32_t milc_magic = 20103;
constexpr int milc_header_bytes = 96;
constexpr int openqcd_header_bytes = 24;

Coordinates four_integers(const char* bytes, endian order) {
  Coordinates values{};
  for (int i = 0; i < 4; ++i) values[i] = load_number<std::int32_t>(bytes + 4 * i, order);
  return values;
}

std::string bytes_of_four(const Coordinates& values, endian order) {
  std::string bytes;
  for (const std::int32_t value : values) bytes += bytes_of(value, order);
  return bytes;
}

}  // namespace

bool is_milc(std::string_view start) {
  return start.starts_with(bytes_of(milc_magic, endian::little)) ||
         start.starts_with(bytes_of(milc_magic, endian::big));
}

GaugeHeader parse_milc(const FileBytes& file) {
  const std::string bytes = file.at(0, milc_header_bytes);
  require(bytes.size() == milc_header_bytes, "it is truncated inside its MILC header");
  const endian order =
      bytes.starts_with(bytes_of(milc_magic, endian::big)) ? endian::big : endian::little;
  const auto word = [&](int offset) { return load_number<std::uint32_t>(&bytes[offset], order); };
  require(word(84) == 0, "its site order is ", word(84),
          ", that of a MILC checkpoint with a list of sites; have MILC save it with save_serial");
  const GaugeHeader header{.format = GaugeFormat::milc,
                           .encoding = {Precision::float32, order},
                           .extents = four_integers(&bytes[4], order),
                           .data_offset = milc_header_bytes,
                           .checksum = ChecksumWords{word(88), word(92)}};
  require_data_bytes(header, file.size - milc_header_bytes);
  return header;
}

Framing frame_milc(const GaugeHeader& header) {
  const endian order = header.encoding.byte_order;
  std::string time_stamp = "written by Plaqos";
  time_stamp.resize(64);
  const std::int32_t natural_order = 0;
  return {bytes_of(milc_magic, order) + bytes_of_four(header.extents, order) + time_stamp +
          bytes_of(natural_order, order) + bytes_of((*header.checksum)[0], order) +
          bytes_of((*header.checksum)[1], order)};
}

bool is_openqcd_or_ddalphaamg(std::string_view start) {
  if (start.size() < openqcd_header_bytes) return false;
  // There is no magic number, but text and floats never look like four small integers.
  const Coordinates values = four_integers(start.data(), endian::little);
  return std::all_of(values.begin(), values.end(), [](int n) { return n > 0 && n < 1 << 24; });
}

std::vector<GaugeHeader> parse_openqcd_or_ddalphaamg(const FileBytes& file) {
  const std::string bytes = file.at(0, openqcd_header_bytes);
  const Coordinates n = four_integers(bytes.data(), endian::little);
  const auto header = [&](GaugeFormat format, LinkOrder order, const Coordinates& extents) {
    return GaugeHeader{.format = format,
                       .encoding = {Precision::float64, endian::little, 3, order},
                       .extents = extents,
                       .data_offset = openqcd_header_bytes,
                       .plaquette = load_number<double>(&bytes[16], endian::little) / 3};
  };
  std::vector headers{header(GaugeFormat::openqcd, LinkOrder::odd_sites, {n[1], n[2], n[3], n[0]}),
                      header(GaugeFormat::ddalphaamg, LinkOrder::tzyx, {n[3], n[2], n[1], n[0]})};
  require_data_bytes(headers[0], file.size - openqcd_header_bytes);
  return headers;
}

Framing frame_openqcd(const GaugeHeader& header) {
  const Coordinates& n = header.extents;
  return {bytes_of_four({n[3], n[0], n[1], n[2]}, endian::little) +
          bytes_of(3 * *header.plaquette, endian::little)};
}

}  // namespace plaqos::detail
