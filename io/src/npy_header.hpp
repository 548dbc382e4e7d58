#pragma once

#include <vector>

#include "file_bytes.hpp"

namespace plaqos::detail {

using Shape = std::vector<std::int64_t>;

/// Of an array of complex numbers in C order.
struct NpyHeader {
  Shape shape;
  Precision precision;
  std::endian byte_order;
  std::int64_t data_offset;
};

/// Throws unless the file is such an array, and as long as its shape says.
NpyHeader parse_npy_header(const FileBytes& file);

/// For complex128 in this machine's byte order.
std::string npy_header_bytes(const Shape& shape);

/// As Python prints it.
std::string tuple_text(const Shape& shape);

}  // namespace plaqos::detail
