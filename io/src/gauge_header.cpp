#include "gauge_header.hpp"

#include <plaqos/comm/detail/rank_grid.hpp>
#include <plaqos/core/detail/geometry.hpp>

#include "npy_header.hpp"

namespace plaqos {

std::string_view format_name(GaugeFormat format) {
  constexpr std::array names{"milc", "nersc", "ildg", "scidac", "openqcd", "ddalphaamg", "npy"};
  return names.at(static_cast<int>(format));
}

namespace detail {
namespace {

std::vector<GaugeHeader> parse_any(const FileBytes& file, const ReadOptions& options) {
  require(file.size > 0, "it is empty");
  const std::string start = file.at(0, 24);
  if (is_milc(start)) return {parse_milc(file)};
  if (is_lime(start)) return {parse_lime(file, options.extents)};
  if (is_npy(start)) return {parse_npy_links(file)};
  if (is_nersc(file)) return {parse_nersc(file)};
  if (is_openqcd_or_ddalphaamg(start)) return parse_openqcd_or_ddalphaamg(file);
  require(start.size() == 24, "it is truncated or no gauge file: it has only ", file.size,
          " bytes");
  fail("it is not a gauge file in MILC, NERSC, ILDG, SciDAC, openQCD, DDalphaAMG or .npy ",
       "format: it begins with ", shown(start));
}

}  // namespace

std::int64_t GaugeHeader::data_bytes() const {
  // The largest extents would overflow, and no file has anything near this many sites.
  constexpr std::int64_t most_sites = std::int64_t{1} << 48;
  require(volume_of(extents) <= most_sites, "lattice ", comma_list(extents), " has ",
          volume_of(extents), " sites; the limit for a file is ", most_sites);
  return volume_of(extents) * encoding.site_bytes();
}

void require_data_bytes(const GaugeHeader& header, std::int64_t bytes) {
  check_extents(header.extents);
  const std::int64_t needed = header.data_bytes();
  if (bytes == needed) return;
  const std::string sizes = text("the extents ", comma_list(header.extents), " need ", needed,
                                 " bytes of links, and it has ", bytes);
  // Every lattice is a whole number of 2^4 blocks, and a cut seldom is.
  const bool is_some_lattice = bytes > 0 && bytes % (16 * header.encoding.site_bytes()) == 0;
  require(bytes > needed || is_some_lattice, "it is truncated: ", sizes);
  fail("its size disagrees with its extents", bytes < needed ? ", or it is truncated: " : ": ",
       sizes);
}

std::vector<GaugeHeader> parse_gauge_header(const FileBytes& file, const ReadOptions& options) {
  std::vector<GaugeHeader> headers = parse_any(file, options);
  if (options.format) {
    const std::string_view found =
        headers.size() > 1 ? "openqcd or ddalphaamg" : format_name(headers[0].format);
    std::erase_if(headers, [&](const GaugeHeader& h) { return h.format != *options.format; });
    require(!headers.empty(), "its format is ", found, ", not ", format_name(*options.format));
  }
  if (options.extents) {
    const Coordinates found = headers[0].extents;
    std::erase_if(headers, [&](const GaugeHeader& h) { return h.extents != *options.extents; });
    require(!headers.empty(), "it states the extents ", comma_list(found), ", not the given ",
            comma_list(*options.extents));
  }
  return headers;
}

GaugeHeader parse_npy_links(const FileBytes& file) {
  const NpyHeader array = parse_npy_header(file);
  const Shape& n = array.shape;
  require(n.size() == 7 && n[4] == 4 && n[5] == 3 && n[6] == 3, "its shape is ", tuple_text(n),
          ", but that of links is (T, Z, Y, X, 4, 3, 3)");
  GaugeHeader header{.format = GaugeFormat::npy,
                     .encoding = {array.precision, array.byte_order},
                     .data_offset = array.data_offset};
  std::reverse_copy(n.begin(), n.begin() + 4, header.extents.begin());
  check_extents(header.extents);
  return header;
}

Framing frame_npy_links(const GaugeHeader& header) {
  const Coordinates& n = header.extents;
  return {npy_header_bytes({n[3], n[2], n[1], n[0], 4, 3, 3})};
}

Framing frame(const GaugeHeader& header) {
  if (header.format == GaugeFormat::milc) return frame_milc(header);
  if (header.format == GaugeFormat::nersc) return frame_nersc(header);
  if (header.format == GaugeFormat::openqcd) return frame_openqcd(header);
  if (header.format == GaugeFormat::npy) return frame_npy_links(header);
  return frame_lime(header);
}

}  // namespace detail
}  // namespace plaqos
