#include "stored_links.hpp"

#include <cmath>
#include <plaqos/comm/detail/lattice_state.hpp>

#include "checksum.hpp"
#include "link_codec.hpp"
#include "npy_reader.hpp"
#include "stated_means.hpp"

namespace plaqos::detail {
namespace {

constexpr const char* how_to_keep_links =
    "; to use them as they are, give --links stored (in C++, ReadLinks::as_stored)";

}  // namespace

StoredLinks::StoredLinks(const SharedFile& file, const GaugeHeader& header, const Lattice& lattice,
                         const ReadOptions& options)
    : options_(options),
      links_(MatrixField::unfilled(lattice, "gauge field")),
      info_{header.format, header.encoding.precision, std::nullopt, std::nullopt, 0} {
  const bool is_rounded =
      header.encoding.precision == Precision::float32 || header.encoding.rows == 2;
  const Projection projection =
      options.links == ReadLinks::su3 && is_rounded ? Projection::su3 : Projection::none;
  if (header.format == GaugeFormat::npy) {
    NpyReader(file, lattice).read(links_);
    errors_ = examine_links(links_, projection);
    lattice.state().comm.agree([&] {
      if (options.progress) options.progress(1);
    });
  } else {
    decode(file, header, projection);
  }
  require(std::isfinite(errors_.as_stored),
          "its links hold a NaN, an infinity or a number too large to square");
  require(errors_.but_for_pattern <= su3_tolerance || options.links == ReadLinks::as_stored,
          "its links are not in SU(3): one is off by ", errors_.but_for_pattern, how_to_keep_links);
  if (errors_.as_stored > su3_tolerance) pattern_ = find_pattern(links_);
  compare_means(header);
  info_.su3_error = errors_.as_stored;
  info_.open_boundaries = pattern_.is_open;
  info_.metadata = header.metadata;
}

void StoredLinks::decode(const SharedFile& file, const GaugeHeader& header, Projection projection) {
  const Communicator& comm = links_.lattice().state().comm;
  const LinkCodec codec(links_, header.encoding, SharedFile::Access::read);
  const FilePart& part = codec.part();
  const bool is_summed = defines_checksum(header.format);
  Checksum checksum(header);
  std::array<double, 2> worst{};
  comm.agree([&] {
    part.for_each_piece([&](int first, int records) {
      part.for_each_run(first, codec.piece(records), [&](std::int64_t position, auto run) {
        file.read(header.data_offset + position * part.record_bytes, run);
        if (is_summed) checksum.add(position, run);
      });
      const Su3Errors errors = codec.decode(first, records, projection);
      worst = {std::max(worst[0], errors.as_stored), std::max(worst[1], errors.but_for_pattern)};
      if (options_.progress) options_.progress(1.0 * (first + records) / part.records());
    });
  });
  comm.combine(Combine::max, worst);
  errors_ = {worst[0], worst[1]};
  if (is_summed) compare_checksum(header, checksum.total(comm));
}

void StoredLinks::compare_checksum(const GaugeHeader& header, const ChecksumWords& found) {
  info_.checksum = checksum_text(found, header.format);
  // Chroma writes zeros in place of MILC's sums.
  const bool is_blank = header.format == GaugeFormat::milc && header.checksum == ChecksumWords{};
  if (!header.checksum || (is_blank && found != ChecksumWords{})) return;
  info_.checksum_ok = found == *header.checksum;
  require(*info_.checksum_ok || options_.on_mismatch == OnMismatch::read_on,
          "wrong checksum: it states ", checksum_text(*header.checksum, header.format),
          ", and its data give ", info_.checksum, how_to_read_on);
}

void StoredLinks::compare_means(const GaugeHeader& header) {
  info_.signs = pattern_.signs.value_or(LinkSigns{});
  contradiction_ = contradiction(header, links_, info_.signs);
  const bool is_borne_out = header.plaquette && contradiction_.empty();
  if (header.encoding.rows == 2 && !is_borne_out && errors_.but_for_pattern <= su3_tolerance) {
    info_.signs = signs_of_two_rows(header, links_);
    if (info_.signs != LinkSigns{}) {
      negate(links_, info_.signs, LinkRows::third);
      contradiction_ = contradiction(header, links_, info_.signs);
    }
  }
  if (header.plaquette || header.link_trace) info_.plaquette_ok = contradiction_.empty();
}

GaugeFile StoredLinks::accept() && {
  require(pattern_.zero_links == 0 || pattern_.is_open || options_.links == ReadLinks::as_stored,
          "its links are not in SU(3): it has ", pattern_.zero_links,
          " that are zero, but an open ",
          "boundary zeroes all time links of the last slice and no others", how_to_keep_links);
  // Far from SU(3), as in smeared links, a determinant may have any sign.
  const bool has_stray_signs = !pattern_.signs && errors_.but_for_pattern <= su3_tolerance;
  require(!has_stray_signs || options_.signs == ReadSigns::keep,
          "its links are not in SU(3): it has ", pattern_.negated_links, " with determinant -1, ",
          "which fit neither an antiperiodic sign on a last slice nor MILC's staggered phases; to ",
          "use them as they are, give --signs keep (in C++, ReadSigns::keep)");
  require(bear_out_header() || options_.on_mismatch == OnMismatch::read_on, contradiction_,
          how_to_read_on);
  if (options_.signs == ReadSigns::take_out) negate(links_, info_.signs, LinkRows::all);
  return {GaugeField(std::move(links_)), std::move(info_)};
}

}  // namespace plaqos::detail
