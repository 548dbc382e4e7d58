#include <unistd.h>
#include <zlib.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>

#include "harness.hpp"

namespace plaqos::perf {
namespace {

using enum GaugeFormat;

/// In TMPDIR, which all ranks must share.
struct ScratchFile {
  explicit ScratchFile(const Lattice& lattice)
      : path(std::filesystem::temp_directory_path() / detail::text("plaqos-perf-", getpid())) {
    lattice.state().comm.broadcast(path, 0);
  }
  ~ScratchFile() { std::remove(path.c_str()); }

  std::string path;
};

/// What a read is measured against: the bytes pass through a small buffer into zlib's CRC-32.
void checksum_bytes(const std::string& path) {
  std::vector<char> piece(1 << 20);
  std::ifstream file(path, std::ios::binary);
  uLong crc = 0;
  while (file.read(piece.data(), std::ssize(piece)).gcount() > 0) {
    crc = crc32(crc, reinterpret_cast<const Bytef*>(piece.data()), file.gcount());
  }
  benchmark::DoNotOptimize(crc);
}

/// All of `read_gauge`, from the page cache.
void read_file(State& state, GaugeFormat format, Precision precision, int size) {
  const Lattice lattice = hypercube(size);
  const ScratchFile file(lattice);
  const GaugeField gauge = seeded_gauge(lattice);
  write_gauge(file.path, gauge, {format, precision});
  detail::require(std::abs(plaquette(read_gauge(file.path)) - plaquette(gauge)) < 1e-7,
                  "wrong result: the file has another plaquette");
  const auto bytes = static_cast<double>(std::filesystem::file_size(file.path));
  const double seconds = measure(state, lattice, {}, [&] { read_gauge(file.path); });
  state.counters["GB/s"] = bytes / seconds / 1e9;
  state.counters["times_checksum"] =
      seconds / seconds_per_call(lattice, [&] { checksum_bytes(file.path); });
}

const bool registered = [] {
  using enum Precision;
  for (const int size : {4, 32}) {
    for (const auto& file : {std::pair{milc, float32},
                             {nersc, float32},
                             {nersc, float64},
                             {ildg, float32},
                             {ildg, float64},
                             {openqcd, float64}}) {
      add(detail::text("read_", format_name(file.first)), name_of(file.second), size, 1,
          [=](State& state) { read_file(state, file.first, file.second, size); });
    }
  }
  return true;
}();

}  // namespace
}  // namespace plaqos::perf
