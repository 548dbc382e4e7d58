#pragma once

#include <plaqos/comm/detail/shared_file.hpp>
#include <plaqos/core/detail/geometry.hpp>

#include "file_bytes.hpp"

namespace plaqos::detail {

/// One rank's box in a file that is a four-dimensional array of records. The first axis runs
/// fastest, and the box may wrap around the array.
struct FilePart {
  Coordinates whole, first, count;
  int record_bytes;

  /// Small enough to stay in a cache between reading, summing and decoding.
  static constexpr int most_piece_bytes = 1 << 20;

  /// One record for each site, with x fastest.
  static FilePart of_sites(const Geometry& geometry, int site_bytes) {
    return {geometry.global_extent, geometry.origin, geometry.extent, site_bytes};
  }

  int records() const { return static_cast<int>(volume_of(count)); }
  int piece_records() const { return std::clamp(most_piece_bytes / record_bytes, 1, records()); }
  std::size_t bytes(int record_count) const { return std::size_t{1} * record_count * record_bytes; }

  /// Calls `action(first_record, records)` for each piece. Records are numbered within the box.
  template <class Action>
  void for_each_piece(const Action& action) const {
    for (int record = 0; record < records(); record += piece_records()) {
      action(record, std::min(piece_records(), records() - record));
    }
  }

  /// Calls `action(position, run)` for each run of `piece` that is contiguous in the file, with the
  /// position of its first record in the whole array.
  template <class Action>
  void for_each_run(int first_record, std::span<std::byte> piece, const Action& action) const {
    const int end = first_record + static_cast<int>(piece.size() / record_bytes);
    for (int record = first_record; record < end;) {
      const int start = record;
      do {
        const std::int64_t left_in_file_row = whole[0] - position(record) % whole[0];
        record += static_cast<int>(
            std::min<std::int64_t>({end - record, count[0] - record % count[0], left_in_file_row}));
      } while (record < end && position(record) == position(start) + (record - start));
      action(position(start), piece.subspan(bytes(start - first_record), bytes(record - start)));
    }
  }

 private:
  std::int64_t position(int record) const {
    std::int64_t number = 0;
    std::int64_t stride = 1;
    for (int axis = 0; axis < 4; ++axis) {
      number += stride * ((first[axis] + record % count[axis]) % whole[axis]);
      record /= count[axis];
      stride *= whole[axis];
    }
    return number;
  }
};

inline FileBytes contents_of(const SharedFile& file) {
  return {file.size(), [&file](std::int64_t offset, std::string& bytes) {
            file.read(offset, std::as_writable_bytes(std::span(bytes)));
          }};
}

/// Runs `work`, and has whatever it throws say "cannot `verb` `path`" first.
template <class Work>
auto naming_file(const char* verb, const std::string& path, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail("cannot ", verb, " '", path, "': ", error.what());
  }
}

}  // namespace plaqos::detail
