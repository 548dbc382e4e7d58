#pragma once

#include <plaqos/io/gauge_file.hpp>
#include <vector>

#include "file_bytes.hpp"
#include "header_text.hpp"
#include "link_encoding.hpp"

namespace plaqos::detail {

/// NERSC uses the first word only.
using ChecksumWords = std::array<std::uint32_t, 2>;

constexpr bool defines_checksum(GaugeFormat format) {
  using enum GaugeFormat;
  return format == milc || format == nersc || format == ildg || format == scidac;
}

/// All that a gauge file holds besides its links.
struct GaugeHeader {
  GaugeFormat format;
  LinkEncoding encoding;
  Coordinates extents{};
  std::int64_t data_offset = 0;
  std::optional<ChecksumWords> checksum{};
  std::optional<StatedMean> plaquette{}, link_trace{};
  GaugeMetadata metadata{};

  /// The extents must be within the limits.
  std::int64_t data_bytes() const;
};

/// The ways to read a file that agree with `options`: one, or two for openQCD's and DDalphaAMG's
/// headers, which look alike. Each has usable extents, and data that lie inside the file.
std::vector<GaugeHeader> parse_gauge_header(const FileBytes& file, const ReadOptions& options);

/// What stands before and after the links. The lengths do not depend on the checksum.
struct Framing {
  std::string before, after{};
};

Framing frame(const GaugeHeader& header);

// The parts of those two for each format. `start` is the file's first bytes, 24 if it has so many.

bool is_milc(std::string_view start);
GaugeHeader parse_milc(const FileBytes& file);
Framing frame_milc(const GaugeHeader& header);

bool is_nersc(const FileBytes& file);
GaugeHeader parse_nersc(const FileBytes& file);
Framing frame_nersc(const GaugeHeader& header);

bool is_lime(std::string_view start);
GaugeHeader parse_lime(const FileBytes& file, const std::optional<Coordinates>& extents);
Framing frame_lime(const GaugeHeader& header);

bool is_openqcd_or_ddalphaamg(std::string_view start);
std::vector<GaugeHeader> parse_openqcd_or_ddalphaamg(const FileBytes& file);
Framing frame_openqcd(const GaugeHeader& header);

GaugeHeader parse_npy_links(const FileBytes& file);
Framing frame_npy_links(const GaugeHeader& header);

/// Throws unless the header's extents are usable and its links take exactly `bytes`.
void require_data_bytes(const GaugeHeader& header, std::int64_t bytes);

}  // namespace plaqos::detail
