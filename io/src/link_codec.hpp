#pragma once

#include <plaqos/fields/detail/matrix_field.hpp>

#include "file_part.hpp"
#include "link_encoding.hpp"

namespace plaqos::detail {

/// Moves links between a field and a file's bytes, a piece at a time. The bytes cross to the device
/// as they are stored, and are converted there. Only the constructor is collective.
class LinkCodec {
 public:
  /// `su3` is right only for links within `su3_tolerance` of SU(3).
  enum class Projection { none, su3 };

  LinkCodec(const MatrixField& links, const LinkEncoding& encoding, SharedFile::Access access);

  /// The records that this rank reads or writes.
  const FilePart& part() const { return part_; }

  /// Host memory for a piece.
  std::span<std::byte> piece(int records) const { return {host_.data(), part_.bytes(records)}; }

  /// From the piece into the field. Returns the largest `GaugeFileInfo::su3_error` of its links
  /// before projection, which is infinite if one is not finite.
  double decode(int first_record, int records, Projection projection) const;

  /// From the field into the piece.
  void encode(int first_record, int records) const;

 private:
  MatrixField links_;
  LinkEncoding encoding_;
  MatrixHalo halo_;
  FilePart part_;
  Buffer host_, device_;
};

}  // namespace plaqos::detail
