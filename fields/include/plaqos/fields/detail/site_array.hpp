#pragma once

#include <algorithm>
#include <plaqos/comm/lattice.hpp>
#include <plaqos/core/detail/buffer.hpp>

namespace plaqos::detail {

/// The size of the words into which tiles cut a value: the largest power of two, up to 16, that
/// fits.
constexpr int word_bytes(int value_bytes) { return std::min(16, value_bytes & -value_bytes); }

/// The memory of a `Field`, for code that does not include Kokkos: `count` arrays, each with one
/// value for every site of this rank, in lexicographic order and in tiles.
///
/// A handle, like a `Kokkos::View`: copies share the numbers, and `const` does not protect them.
class SiteArray {
 public:
  /// All zero.
  SiteArray(const Lattice& lattice, const std::string& label, int count, int value_bytes,
            Memory memory = Memory::device);

  const Lattice& lattice() const { return lattice_; }
  int count() const { return count_; }
  int value_bytes() const { return value_bytes_; }
  /// Bytes from one of the arrays to the next.
  std::size_t stride() const;
  /// Throws if the field was moved from.
  std::byte* data() const;
  const Buffer& buffer() const { return buffer_; }

  /// A handle on some of the arrays.
  SiteArray slice(int first, int count) const;
  SiteArray clone() const;

 private:
  Lattice lattice_;
  int count_, value_bytes_;
  Buffer buffer_;
  std::byte* data_ = nullptr;
};

}  // namespace plaqos::detail
