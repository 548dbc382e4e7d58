#include <cmath>
#include <iomanip>
#include <plaqos/comm/detail/lattice_state.hpp>

#include "checksum.hpp"
#include "link_codec.hpp"

namespace plaqos {
namespace detail {
namespace {

constexpr const char* how_to_read_on =
    "; to read it anyway, give --ignore-checksum (in C++, OnMismatch::read_on)";

/// A value in text may have few digits, or have been summed in single precision. A binary one is
/// all that guards its file.
double stated_tolerance(GaugeFormat format) {
  return format == GaugeFormat::openqcd || format == GaugeFormat::ddalphaamg ? 1e-10 : 1e-5;
}

std::string hexadecimal(const ChecksumWords& words, GaugeFormat format) {
  const std::string both =
      text(std::hex, std::setfill('0'), std::setw(8), words[0], ' ', std::setw(8), words[1]);
  return format == GaugeFormat::nersc ? both.substr(0, 8) : both;
}

/// Reads the links as `header` describes them, with every check but that of the plaquette.
GaugeFile read_links(const SharedFile& file, const GaugeHeader& header, const Lattice& lattice,
                     const ReadOptions& options) {
  const Communicator& comm = lattice.state().comm;
  const LinkEncoding& encoding = header.encoding;
  const bool is_rounded = encoding.precision == Precision::float32 || encoding.rows == 2;
  const auto projection = options.links == ReadLinks::su3 && is_rounded
                              ? LinkCodec::Projection::su3
                              : LinkCodec::Projection::none;
  const MatrixField links(lattice, "gauge field");
  const LinkCodec codec(links, encoding, SharedFile::Access::read);
  const FilePart& part = codec.part();
  GaugeFileInfo info{header.format, encoding.precision, std::nullopt, std::nullopt, 0};
  Checksum checksum(header);
  comm.agree([&] {
    part.for_each_piece([&](int first, int records) {
      part.for_each_run(first, codec.piece(records), [&](std::int64_t position, auto run) {
        file.read(header.data_offset + position * part.record_bytes, run);
        if (header.checksum) checksum.add(position, run);
      });
      info.su3_error = std::max(info.su3_error, codec.decode(first, records, projection));
      if (options.progress) options.progress(1.0 * (first + records) / part.records());
    });
  });
  comm.combine(Combine::max, {&info.su3_error, 1});

  if (header.checksum) {
    const ChecksumWords found = checksum.total(comm);
    info.checksum_ok = found == *header.checksum;
    require(*info.checksum_ok || options.on_mismatch == OnMismatch::read_on,
            "wrong checksum: it states ", hexadecimal(*header.checksum, header.format),
            ", and its data give ", hexadecimal(found, header.format), how_to_read_on);
  }
  require(std::isfinite(info.su3_error),
          "its links hold a NaN, an infinity or a number too large to square");
  require(info.su3_error <= su3_tolerance || options.links == ReadLinks::as_stored,
          "its links are not in SU(3): one is off by ", info.su3_error,
          "; to use them as they are, give --links stored (in C++, ReadLinks::as_stored)");
  return {GaugeField(links), info};
}

/// How the links contradict what the header states of them; empty if they do not.
std::string contradiction(const GaugeHeader& header, const GaugeField& gauge) {
  const auto compare = [&](const char* what, const std::optional<double>& stated, auto measure) {
    if (!stated) return std::string();
    const double found = measure(gauge);
    if (std::abs(found - *stated) <= stated_tolerance(header.format)) return std::string();
    return text(std::setprecision(12), "wrong ", what, ": it states ", *stated,
                ", and its links give ", found);
  };
  const std::string words = compare("plaquette", header.plaquette, plaquette);
  return words.empty() ? compare("link trace", header.link_trace, link_trace) : words;
}

GaugeFile read_as(const SharedFile& file, const GaugeHeader& header, const Communicator& comm,
                  const ReadOptions& options) {
  const Lattice lattice(header.extents, comm.handle(), options.lattice);
  GaugeFile result = read_links(file, header, lattice, options);
  const std::string words = contradiction(header, result.gauge);
  require(words.empty() || options.on_mismatch == OnMismatch::read_on, words, how_to_read_on);
  if (header.plaquette || header.link_trace) result.info.plaquette_ok = words.empty();
  return result;
}

/// Only the plaquette tells openQCD's files from DDalphaAMG's: each is tried in turn.
GaugeFile read_either(const SharedFile& file, const std::vector<GaugeHeader>& headers,
                      const Communicator& comm, const ReadOptions& options) {
  constexpr const char* how_to_choose = "--input-format (in C++, ReadOptions::format)";
  const double stated = *headers[0].plaquette;
  // Unit links fit both, which does no harm if both give the same lattice.
  const bool may_fit_both = std::abs(stated - 1) <= stated_tolerance(headers[0].format) &&
                            headers[0].extents != headers[1].extents;
  std::optional<GaugeFile> found;
  std::string unusable;
  for (const GaugeHeader& header : headers) {
    std::optional<Lattice> lattice;
    try {
      lattice.emplace(header.extents, comm.handle(), options.lattice);
    } catch (const Error& error) {  // the grid may fit the other extents
      if (unusable.empty()) unusable = error.what();
      continue;
    }
    GaugeFile result = read_links(file, header, *lattice, options);
    if (!contradiction(header, result.gauge).empty()) continue;
    require(!found, "it fits both openQCD's format, as ", comma_list(headers[0].extents),
            ", and DDalphaAMG's, as ", comma_list(headers[1].extents), "; choose with ",
            how_to_choose);
    result.info.plaquette_ok = true;
    found = std::move(result);
    if (!may_fit_both) break;
  }
  if (found) return std::move(*found);
  require(unusable.empty(), unusable);
  fail(std::setprecision(12), "wrong plaquette: it states ", stated,
       ", which its links give in neither openQCD's nor DDalphaAMG's order", how_to_read_on,
       " and ", how_to_choose);
}

}  // namespace
}  // namespace detail

using namespace detail;

GaugeFile read_gauge_file(const std::string& path, MPI_Comm comm, const ReadOptions& options) {
  const Communicator ranks(comm);
  return naming_file("read", path, [&] {
    ranks.require_shared("the read options", {options.links, options.on_mismatch});
    std::optional<SharedFile> file;
    std::vector<GaugeHeader> headers;
    ranks.agree([&] {
      file.emplace(path, SharedFile::Access::read);
      headers = parse_gauge_header(contents_of(*file), options);
    });
    const GaugeHeader& header = headers[0];
    const ChecksumWords sums = header.checksum.value_or(ChecksumWords{});
    const auto fingerprint = [](const std::optional<double>& stated) {
      return stated ? static_cast<double>(std::bit_cast<std::uint64_t>(*stated)) : -1.0;
    };
    ranks.require_shared(
        "the file", {headers.size(), header.format, header.checksum.has_value(), sums[0], sums[1],
                     fingerprint(header.plaquette), fingerprint(header.link_trace)});
    return headers.size() == 1 ? read_as(*file, header, ranks, options)
                               : read_either(*file, headers, ranks, options);
  });
}

GaugeField read_gauge(const std::string& path, MPI_Comm comm, const ReadOptions& options) {
  return read_gauge_file(path, comm, options).gauge;
}

}  // namespace plaqos
