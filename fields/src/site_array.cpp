#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/site_array.hpp>

namespace plaqos::detail {

SiteArray::SiteArray(const Lattice& lattice, const std::string& label, int count, int value_bytes,
                     Memory memory)
    : lattice_(lattice), count_(count), value_bytes_(value_bytes) {
  constexpr int most_values = 1 << 16;
  lattice.state().comm.require_shared("the number of values at a site", {count});
  require(count >= 1 && count <= most_values, "a field holds 1 to ", most_values,
          " values at a site, not ", count);
  buffer_ = lattice.state().allocate(label, count * stride(), memory);
  data_ = buffer_.data();
}

std::size_t SiteArray::stride() const { return padded(lattice_.local_volume()) * value_bytes_; }

std::byte* SiteArray::data() const {
  require(buffer_.data() != nullptr, "a field is used after it was moved from");
  return data_;
}

SiteArray SiteArray::slice(int first, int count) const {
  require(first >= 0 && count >= 1 && count <= count_ - first, "a field of ", count_,
          " values at a site has no ", count, " from number ", first, " on");
  SiteArray part = *this;
  part.data_ += first * stride();
  part.count_ = count;
  return part;
}

SiteArray SiteArray::clone() const {
  const std::byte* const values = data();
  SiteArray copy(lattice_, "copy of a field", count_, value_bytes_, Memory::unfilled);
  copy_bytes(lattice_.queue(), copy.data_, Memory::device, values, Memory::device,
             count_ * stride());
  return copy;
}

}  // namespace plaqos::detail
