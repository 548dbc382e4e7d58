#pragma once

#include <bit>
#include <cstdint>
#include <plaqos/core/detail/portable.hpp>

namespace plaqos::detail {

/// Divides numbers below 2^31 by a multiplication. A GPU takes twenty instructions for a division.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(unsigned value)
      : value_(value > 0 ? value : 1),
        shift_(std::bit_width(value_ - 1)),
        factor_(((std::uint64_t{1} << (31 + shift_)) + value_ - 1) / value_) {}

  PLAQOS_INLINE unsigned value() const { return value_; }

  /// Leaves the quotient in `number`, and returns the remainder.
  PLAQOS_INLINE unsigned divide(unsigned& number) const {
    const unsigned whole = number;
    number = static_cast<unsigned>(std::uint64_t{factor_} * (2 * whole) >> 32) >> shift_;
    return whole - number * value_;
  }

 private:
  unsigned value_, shift_, factor_;
};

}  // namespace plaqos::detail
