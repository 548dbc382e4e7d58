#include "input_file.hpp"

#include <zlib.h>

#include "file_part.hpp"
#include "same_on_ranks.hpp"

namespace plaqos::detail {
namespace {

/// Pieces spread evenly from a file's first byte to its last: all of a file that they can cover.
struct Sampling {
  std::int64_t pieces, piece_bytes;
};

constexpr Sampling for_one_file{4, 1 << 12}, for_copies{256, 1 << 20};

std::string fingerprint(const FileBytes& file, const Sampling& sampling) {
  const std::int64_t gaps =
      std::clamp<std::int64_t>(file.size / sampling.piece_bytes, 1, sampling.pieces - 1);
  const std::int64_t last = std::max<std::int64_t>(file.size - sampling.piece_bytes, 0);
  uLong crc = 0;
  for (std::int64_t k = 0; k <= gaps; ++k) {
    const std::string bytes = file.at(k * last / gaps, sampling.piece_bytes);
    crc = crc32(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  }
  return text(file.size, ' ', crc);
}

void require_same_bytes(const Communicator& comm, const SharedFile& file) {
  double has_copy = file.identity() == first_ranks_text(comm, file.identity()) ? 0 : 1;
  comm.combine(Combine::max, {&has_copy, 1});
  std::string own;
  comm.agree(
      [&] { own = fingerprint(contents_of(file), has_copy > 0 ? for_copies : for_one_file); });
  const std::string first = first_ranks_text(comm, own);
  comm.agree([&] {
    require(own == first, "the file must be the same on every rank, but ranks 0 and ", comm.rank(),
            " see different files under this name");
  });
}

}  // namespace

InputFile::InputFile(const Communicator& comm, const std::string& path) {
  comm.agree(
      [&] { naming_file("read", path, [&] { file_.emplace(path, SharedFile::Access::read); }); });
  if (comm.size() == 1) return;
  require_same_text(comm, "the name of a file", path);
  naming_file("read", path, [&] { require_same_bytes(comm, *file_); });
}

}  // namespace plaqos::detail
