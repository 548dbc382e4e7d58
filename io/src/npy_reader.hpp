#pragma once

#include <plaqos/fields/detail/matrix_field.hpp>

#include "file_part.hpp"
#include "npy_header.hpp"

namespace plaqos::detail {

using Numbers = std::span<std::complex<double>>;

/// Moves a run of local sites of one source between a field and `numbers`.
using Transfer = std::function<void(int source, int first_site, Numbers numbers)>;

/// The axes of one source.
struct SourceShape {
  SourceShape(const Lattice& lattice, const Shape& site_axes);

  Shape with_sources(std::int64_t sources) const;

  Shape axes;
  int site_numbers = 1;
};

/// Each rank's part of an array over a lattice. All calls but `header` are collective.
class NpyReader {
 public:
  NpyReader(const SharedFile& file, const Lattice& lattice);

  const NpyHeader& header() const { return header_; }

  /// The caller has checked the shape.
  void read(int sources, const SourceShape& shape, const Transfer& give) const;

  /// Throws unless the array has four matrices on each site of the lattice.
  void read(const MatrixField& matrices) const;

 private:
  /// Calls `take(first_record, numbers)` for each piece of `part` in block `block` of the array,
  /// where a block has one record for each site.
  void read_block(std::int64_t block, const FilePart& part,
                  const std::function<void(int, Numbers)>& take) const;
  void read_fortran_order(int sources, const SourceShape& shape, const Transfer& give) const;
  int number_bytes() const;

  const SharedFile& file_;
  Lattice lattice_;
  NpyHeader header_{};
};

}  // namespace plaqos::detail
