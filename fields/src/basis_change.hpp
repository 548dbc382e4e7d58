#pragma once

#include <numbers>
#include <plaqos/core/detail/portable.hpp>
#include <plaqos/fields/gamma_basis.hpp>

namespace plaqos::detail {

/// From the chiral basis to `basis`. Each of these maps is its own inverse.
template <class T>
PLAQOS_INLINE std::array<T, 4> changed_basis(const std::array<T, 4>& v, GammaBasis basis) {
  constexpr double root_half = std::numbers::sqrt2 / 2;
  switch (basis) {
    case GammaBasis::degrand_rossi:
      return {v[3], -v[2], -v[1], v[0]};
    case GammaBasis::non_relativistic:
      return {root_half * (v[0] - v[2]), root_half * (v[1] - v[3]), -root_half * (v[0] + v[2]),
              -root_half * (v[1] + v[3])};
    default:
      return v;
  }
}

}  // namespace plaqos::detail
