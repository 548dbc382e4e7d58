#include <cmath>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/precision.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/halo_box.hpp>
#include <plaqos/fields/detail/matrix_field.hpp>

namespace plaqos::detail {

MatrixField::MatrixField(const Lattice& lattice, const std::string& label, int count,
                         Precision precision)
    : lattice_(lattice),
      count_(count),
      precision_(precision),
      buffer_(lattice.state().allocate(label, count * matrix_bytes())),
      data_(buffer_.data()) {}

std::size_t MatrixField::matrix_bytes() const {
  return padded(HaloBox(lattice_.state().geometry).volume) * 18 * real_bytes(precision_);
}

std::byte* MatrixField::data() const {
  require(buffer_.data() != nullptr, "a field is used after it was moved from");
  return data_;
}

MatrixField MatrixField::slice(int first, int count) const {
  MatrixField part = *this;
  part.data_ += first * matrix_bytes();
  part.count_ = count;
  return part;
}

MatrixField MatrixField::clone() const {
  MatrixField copy(lattice_, "copy of links", count_, precision_);
  copy_bytes(lattice_.queue(), copy.data_, Memory::device, data(), Memory::device,
             count_ * matrix_bytes());
  return copy;
}

MatrixExtremes require_finite(const MatrixField& field, const char* what) {
  const MatrixExtremes extremes = measure_extremes(field);
  require(std::isfinite(extremes.largest_row_norm), what,
          " hold a NaN, an infinity or a number too large to square");
  return extremes;
}

}  // namespace plaqos::detail
