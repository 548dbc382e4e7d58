#include <limits>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/comm/detail/rank_grid.hpp>
#include <plaqos/fields/detail/gauge_means.hpp>

#include "checksum.hpp"
#include "destination_state.hpp"
#include "link_codec.hpp"
#include "same_on_ranks.hpp"

namespace plaqos {
namespace detail {
namespace {

LinkEncoding encoding_for(const WriteOptions& options) {
  using enum Precision;
  const GaugeFormat format = options.format;
  require(format != GaugeFormat::ddalphaamg, "DDalphaAMG's format is only read, not written");
  const Precision precision =
      options.precision.value_or(format == GaugeFormat::milc ? float32 : float64);
  require(precision != fixed16, "a gauge file holds 32 or 64 bits, not 16");
  if (format == GaugeFormat::milc) {
    require(precision == float32, "MILC's format holds 32 bits, not 64");
    return {precision, std::endian::little};
  }
  if (format == GaugeFormat::openqcd) {
    require(precision == float64, "openQCD's format holds 64 bits, not 32");
    return {precision, std::endian::little, 3, LinkOrder::odd_sites};
  }
  if (format == GaugeFormat::npy) {
    require(precision == float64, "a .npy file is written with 64 bits, not 32");
    return {precision, std::endian::native};
  }
  return {precision, std::endian::big};
}

std::vector<std::string> texts_of(const GaugeMetadata& metadata) {
  std::vector texts{metadata.ensemble, metadata.lfn, metadata.ensemble_label, metadata.date,
                    metadata.trajectory ? text(*metadata.trajectory) : ""};
  texts.insert(texts.end(), metadata.boundaries.begin(), metadata.boundaries.end());
  return texts;
}

/// All that does not depend on the links.
GaugeHeader blank_header(const Coordinates& extents, const WriteOptions& options) {
  // Escaped, all texts together still fit a header that can be read.
  constexpr std::size_t most_text_bytes = 1 << 14;
  for (const std::string& words : texts_of(options.metadata)) {
    require(words.size() <= most_text_bytes, "the metadata text ", shown(words), " has ",
            words.size(), " bytes; the limit is ", most_text_bytes);
  }
  GaugeHeader header{.format = options.format,
                     .encoding = encoding_for(options),
                     .extents = extents,
                     .metadata = options.metadata};
  if (defines_checksum(header.format)) header.checksum.emplace();
  if (header.format == GaugeFormat::openqcd || header.format == GaugeFormat::nersc) {
    header.plaquette = header.link_trace = StatedMean{};
  }
  return header;
}

/// All but the value of the checksum.
GaugeHeader header_for(const MatrixField& links, const WriteOptions& options) {
  GaugeHeader header = blank_header(links.lattice().extents(), options);
  require(require_finite(links, "the links").largest_element <= std::numeric_limits<float>::max(),
          "the links hold a number beyond the range of 32 bits");
  if (header.plaquette) {
    const GaugeMeans means = gauge_means(links, header.encoding.precision);
    header.plaquette->value = means.plaquette;
    header.link_trace->value = means.link_trace;
  }
  std::string& time_keyword = header.metadata.boundaries[3];
  if (header.format == GaugeFormat::nersc && time_keyword.empty() && find_pattern(links).is_open) {
    time_keyword = "OPEN";
  }
  header.data_offset = std::ssize(frame(header).before);
  return header;
}

void write_links(DestinationState& destination, const MatrixField& links,
                 const WriteOptions& options) {
  const Communicator& comm = links.lattice().state().comm;
  comm.require_shared("the format and precision", {options.format, options.precision.has_value(),
                                                   options.precision.value_or(Precision::float64)});
  for (const std::string& words : texts_of(options.metadata)) {
    require_same_text(comm, "the metadata", words);
  }
  GaugeHeader header = header_for(links, options);
  const std::int64_t data_end = header.data_offset + header.data_bytes();
  OutputFile output = destination.open(comm, data_end + std::ssize(frame(header).after));

  const LinkCodec codec(links, header.encoding, SharedFile::Access::write);
  const FilePart& part = codec.part();
  Checksum checksum(header);
  comm.agree([&] {
    part.for_each_piece([&](int first, int records) {
      codec.encode(first, records);
      part.for_each_run(first, codec.piece(records), [&](std::int64_t position, auto run) {
        if (header.checksum) checksum.add(position, run);
        output.file().write(header.data_offset + position * part.record_bytes, run);
      });
      if (options.progress) options.progress(1.0 * (first + records) / part.records());
    });
  });
  if (header.checksum) header.checksum = checksum.total(comm);

  // The header goes last, so that what a kill leaves behind cannot pass for a gauge file.
  comm.agree([&] {
    if (comm.rank() != 0) return;
    const Framing framing = frame(header);
    output.file().write(data_end, std::as_bytes(std::span(framing.after)));
    output.file().write(0, std::as_bytes(std::span(framing.before)));
  });
  output.commit();
}

}  // namespace
}  // namespace detail

using namespace detail;

void write_gauge(Destination& destination, const GaugeField& gauge, const WriteOptions& options) {
  naming_file("write", destination.path(),
              [&] { write_links(destination.state(), gauge.links(), options); });
}

void write_gauge(const std::string& path, const GaugeField& gauge, const WriteOptions& options) {
  Destination destination = replacing(path, gauge.lattice());
  write_gauge(destination, gauge, options);
}

std::int64_t gauge_file_bytes(const Coordinates& extents, const WriteOptions& options) {
  constexpr int room_for_digits = 64;  // of a plaquette and a link trace in text
  check_extents(extents);
  const GaugeHeader header = blank_header(extents, options);
  const Framing framing = frame(header);
  return std::ssize(framing.before) + header.data_bytes() + std::ssize(framing.after) +
         (header.format == GaugeFormat::nersc ? room_for_digits : 0);
}

}  // namespace plaqos
