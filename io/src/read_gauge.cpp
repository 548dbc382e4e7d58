#include <cmath>
#include <iomanip>

#include "file_part.hpp"
#include "input_file.hpp"
#include "stored_links.hpp"

namespace plaqos {
namespace detail {
namespace {

/// Only the plaquette tells openQCD's files from DDalphaAMG's: each is tried in turn.
GaugeFile read_either(const SharedFile& file, const std::vector<GaugeHeader>& headers,
                      const Communicator& comm, const ReadOptions& options) {
  constexpr const char* how_to_choose = "--input-format (in C++, ReadOptions::format)";
  const StatedMean stated = *headers[0].plaquette;
  // Unit links fit both, which does no harm if both give the same lattice.
  const bool may_fit_both =
      std::abs(stated.value - 1) <= stated.tolerance && headers[0].extents != headers[1].extents;
  std::optional<StoredLinks> found;
  std::string unusable;
  for (const GaugeHeader& header : headers) {
    std::optional<Lattice> lattice;
    try {
      lattice.emplace(header.extents, comm.handle(), options.lattice);
    } catch (const Error& error) {  // the grid may fit the other extents
      if (unusable.empty()) unusable = error.what();
      continue;
    }
    StoredLinks links(file, header, *lattice, options);
    if (!links.bear_out_header()) continue;
    require(!found, "it fits both openQCD's format, as ", comma_list(headers[0].extents),
            ", and DDalphaAMG's, as ", comma_list(headers[1].extents), "; choose with ",
            how_to_choose);
    found = std::move(links);
    if (!may_fit_both) break;
  }
  if (found) return std::move(*found).accept();
  require(unusable.empty(), unusable);
  fail(std::setprecision(12), "wrong plaquette: it states ", stated.value,
       ", which its links give in neither openQCD's nor DDalphaAMG's order", how_to_read_on,
       " and ", how_to_choose);
}

void require_shared_options(const Communicator& comm, const ReadOptions& options) {
  const Coordinates extents = options.extents.value_or(Coordinates{});
  comm.require_shared("the read options",
                      {options.links, options.signs, options.on_mismatch,
                       options.format ? static_cast<int>(*options.format) : -1, extents[0],
                       extents[1], extents[2], extents[3], options.lattice.transport});
}

}  // namespace
}  // namespace detail

using namespace detail;

GaugeFile read_gauge_file(const std::string& path, MPI_Comm comm, const ReadOptions& options) {
  const Communicator ranks(comm);
  const InputFile input(ranks, path);
  return naming_file("read", path, [&] {
    require_shared_options(ranks, options);
    std::vector<GaugeHeader> headers;
    ranks.agree([&] { headers = parse_gauge_header(contents_of(input.file()), options); });
    if (headers.size() > 1) return read_either(input.file(), headers, ranks, options);
    const Lattice lattice(headers[0].extents, ranks.handle(), options.lattice);
    return StoredLinks(input.file(), headers[0], lattice, options).accept();
  });
}

GaugeField read_gauge(const std::string& path, MPI_Comm comm, const ReadOptions& options) {
  return read_gauge_file(path, comm, options).gauge;
}

}  // namespace plaqos
