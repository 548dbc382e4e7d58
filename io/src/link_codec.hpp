#pragma once

#include <plaqos/fields/detail/matrix_field.hpp>

#include "file_part.hpp"
#include "link_encoding.hpp"
#include "link_pattern.hpp"

namespace plaqos::detail {

/// Moves links between a field and a file's bytes, a piece at a time. The bytes cross to the device
/// as they are stored, and are converted there. Only the constructor is collective.
class LinkCodec {
 public:
  LinkCodec(const MatrixField& links, const LinkEncoding& encoding, SharedFile::Access access);

  /// The records that this rank reads or writes.
  const FilePart& part() const { return part_; }

  /// Host memory for a piece.
  std::span<std::byte> piece(int records) const {
    return {piece_.host().data(), part_.bytes(records)};
  }

  /// From the piece into the field. Returns the errors of its links before projection.
  Su3Errors decode(int first_record, int records, Projection projection) const;

  /// From the field into the piece.
  void encode(int first_record, int records) const;

 private:
  MatrixField links_;
  LinkEncoding encoding_;
  MatrixHalo halo_;
  FilePart part_;
  MirroredBuffer piece_;
};

}  // namespace plaqos::detail
