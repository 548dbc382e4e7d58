#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/fields/detail/coefficients.hpp>

namespace plaqos::detail {
namespace {

/// Two arrays that take turns, since a kernel reads up to two. A workspace of the lattice.
struct UploadedArrays {
  explicit UploadedArrays(const LatticeState& /*lattice*/) {}

  std::array<Buffer, 2> arrays;
  int next = 0;
};

}  // namespace

const void* upload_bytes(const LatticeState& lattice, std::span<const std::byte> bytes) {
  UploadedArrays& uploaded = lattice.workspace<UploadedArrays>();
  Buffer& array = uploaded.arrays[uploaded.next ^= 1];
  lattice.grow(array, "coefficients", bytes.size());
  copy_bytes(lattice.queue, array.data(), Memory::device, bytes.data(), Memory::host, bytes.size());
  return array.data();
}

void reserve_coefficients(const LatticeState& lattice, int sources) {
  for (Buffer& array : lattice.workspace<UploadedArrays>().arrays) {
    lattice.grow(array, "coefficients", 8 * sizeof(double) * sources);
  }
}

}  // namespace plaqos::detail
