#pragma once

#include <vector>

#include "file_bytes.hpp"
#include "header_text.hpp"

namespace plaqos::detail {

using Shape = std::vector<std::int64_t>;

/// Which axis runs fastest: the last, or the first.
enum class AxisOrder { c, fortran };

/// Of an array of complex numbers.
struct NpyHeader {
  Shape shape;
  Precision precision;
  std::endian byte_order;
  std::int64_t data_offset;
  AxisOrder order;
};

bool is_npy(std::string_view start);

/// Throws unless the file is such an array, and as long as its shape says.
NpyHeader parse_npy_header(const FileBytes& file);

/// For complex128 in this machine's byte order.
std::string npy_header_bytes(const Shape& shape);

/// As Python prints it.
std::string tuple_text(const Shape& shape);

}  // namespace plaqos::detail
