#include <limits>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/comm/detail/output_file.hpp>

#include <plaqos/fields/detail/gauge_means.hpp>
#include "checksum.hpp"
#include "link_codec.hpp"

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
  return {precision, std::endian::big};
}

/// All but the value of the checksum.
GaugeHeader header_for(const MatrixField& links, const WriteOptions& options) {
  GaugeHeader header{options.format, encoding_for(options), links.lattice().extents()};
  const Precision precision = header.encoding.precision;
  require(require_finite(links, "the links").largest_element <= std::numeric_limits<float>::max(),
          "the links hold a number beyond the range of 32 bits");
  if (header.format != GaugeFormat::openqcd) header.checksum.emplace();
  if (header.format == GaugeFormat::openqcd || header.format == GaugeFormat::nersc) {
    header.plaquette = mean_plaquette(links, precision);
    header.link_trace = mean_link_trace(links, precision);
  }
  header.data_offset = std::ssize(frame(header).before);
  return header;
}

void write_links(const std::string& path, const MatrixField& links, const WriteOptions& options) {
  const Communicator& comm = links.lattice().state().comm;
  comm.require_shared("the format and precision", {options.format, options.precision.has_value(),
                                                   options.precision.value_or(Precision::float64)});
  GaugeHeader header = header_for(links, options);
  const std::int64_t data_end = header.data_offset + header.data_bytes();
  OutputFile output(comm, path, data_end + std::ssize(frame(header).after));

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

void write_gauge(const std::string& path, const GaugeField& gauge, const WriteOptions& options) {
  naming_file("write", path, [&] { write_links(path, gauge.links(), options); });
}

void require_writable(const std::string& path, MPI_Comm comm) {
  const Communicator ranks(comm);
  naming_file("write", path, [&] { const OutputFile trial(ranks, path, 0); });
}

}  // namespace plaqos
