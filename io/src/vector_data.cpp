#include "vector_data.hpp"

#include <zlib.h>

#include <bit>
#include <cstring>
#include <plaqos/core/detail/precision.hpp>
#include <plaqos/fields/detail/site_staging.hpp>

namespace plaqos::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr int longest_run = 1 << 20;  // sites, whose bytes MPI can count

int site_bytes_of(const FieldShape& shape) {
  return components_of(shape.kind) * vector_bytes(arithmetic_precision(shape.precision));
}

}  // namespace

std::int64_t VectorData::bytes(const Lattice& lattice, const FieldShape& shape) {
  return lattice.volume() / (shape.sites == Sites::all ? 1 : 2) * site_bytes_of(shape) *
         shape.sources;
}

VectorData::VectorData(const Lattice& lattice, const FieldShape& shape)
    : lattice_(lattice),
      shape_(shape),
      site_numbers_(3 * components_of(shape.kind)),
      site_bytes_(site_bytes_of(shape)) {
  const Geometry& geometry = lattice.state().geometry;
  const bool is_whole = shape.sites == Sites::all;
  for (int site = 0; site < geometry.volume; ++site) {
    const Coordinates x = geometry.coordinates(site);
    if (!is_whole && geometry.part(x, 2) != parity_of(shape.sites)) continue;
    const std::int64_t position = geometry.global_lexicographic(x) / (is_whole ? 1 : 2);
    if (runs_.empty() || runs_.back().position + runs_.back().count != position ||
        runs_.back().count == longest_run) {
      runs_.push_back({position, static_cast<int>(sites_.size()), 0});
    }
    ++runs_.back().count;
    sites_.push_back(site);
  }
}

void VectorData::for_each_run(
    int vector, std::span<std::byte> stored,
    const std::function<void(std::int64_t, std::span<std::byte>)>& action) const {
  const std::int64_t start = bytes(lattice_, shape_) / shape_.sources * vector;
  for (const Run& run : runs_) {
    action(start + run.position * static_cast<std::int64_t>(site_bytes_),
           stored.subspan(run.first * site_bytes_, run.count * site_bytes_));
  }
}

template <class Action>
void VectorData::for_each_number(Numbers& all_sites, std::span<std::byte> stored,
                                 const Action& action) const {
  with_real(shape_.precision, [&]<class Real>() {
    auto* next = reinterpret_cast<std::complex<Real>*>(stored.data());
    for (const int site : sites_) {
      for (std::size_t k = 0; k < site_numbers_; ++k) {
        action(all_sites[site * site_numbers_ + k], *next++);
      }
    }
  });
}

// A CRC is linear: that of the whole is the exclusive or of each run's, moved on to the end.
std::uint32_t VectorData::for_each_vector(const Step& step) const {
  const Communicator& comm = lattice_.state().comm;
  const std::int64_t total = bytes(lattice_, shape_);
  std::array<std::uint32_t, 2> sum{};
  comm.agree([&] {
    Numbers all_sites(lattice_.local_volume() * site_numbers_);
    std::vector<std::byte> stored(sites_.size() * site_bytes_);
    for (int vector = 0; vector < shape_.sources; ++vector) {
      step(vector, all_sites, stored);
      for_each_run(vector, stored, [&](std::int64_t start, std::span<std::byte> run) {
        const uLong own = crc32_z(0, reinterpret_cast<const Bytef*>(run.data()), run.size());
        sum[0] ^= crc32_combine(own, 0, total - start - std::ssize(run));
      });
    }
  });
  fold_over_ranks(comm, Fold::exclusive_or, sum);
  return sum[0];
}

std::uint32_t VectorData::write(const SharedFile& file, std::int64_t offset,
                                const FieldSpan& vectors) const {
  return for_each_vector([&](int vector, Numbers& all_sites, std::span<std::byte> stored) {
    export_vectors(vectors, vector, 0, all_sites);
    for_each_number(all_sites, stored, [](const auto& number, auto& kept) { kept = number; });
    for_each_run(vector, stored, [&](auto start, auto run) { file.write(offset + start, run); });
  });
}

std::uint32_t VectorData::read(const SharedFile& file, std::int64_t offset,
                               const FieldSpan& vectors) const {
  return for_each_vector([&](int vector, Numbers& all_sites, std::span<std::byte> stored) {
    for_each_run(vector, stored, [&](auto start, auto run) { file.read(offset + start, run); });
    for_each_number(all_sites, stored, [](auto& number, const auto& kept) { number = kept; });
    import_vectors(vectors, vector, 0, all_sites);
  });
}

}  // namespace plaqos::detail
