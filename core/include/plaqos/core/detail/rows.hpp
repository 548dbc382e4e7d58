#pragma once

#include <algorithm>
#include <climits>
#include <optional>
#include <plaqos/core/detail/geometry.hpp>

namespace plaqos::detail {

/// Some of the rows along x in a rank's box; at first, all. A stencil works on the *inner* rows,
/// which reach no ghost in y, z or t, while those ghosts travel, and then on the outer ones. It
/// never cuts a row, whose ends a GPU would have to gather from all over its memory.
class Rows {
 public:
  /// For a halo of this depth. Empty if they are all the rows, or too few to repay a launch.
  static std::optional<Rows> inner(const Geometry& geometry, const Coordinates& depth) {
    Rows rows;
    std::int64_t sites = geometry.extent[0];
    for (int mu = 1; mu < 4; ++mu) {
      rows.first_[mu] = geometry.has_halo[mu] ? depth[mu] : 0;
      rows.end_[mu] = geometry.extent[mu] - rows.first_[mu];
      sites *= std::max(rows.end_[mu] - rows.first_[mu], 0);
    }
    if (sites == geometry.volume || 4 * sites < geometry.volume) return {};
    return rows;
  }

  Rows others() const {
    Rows rows = *this;
    rows.are_inside_ = !are_inside_;
    return rows;
  }

  PLAQOS_INLINE bool hold(const Coordinates& x) const {
    bool is_inside = true;
    PLAQOS_UNROLL
    for (int mu = 1; mu < 4; ++mu) is_inside &= x[mu] >= first_[mu] && x[mu] < end_[mu];
    return is_inside == are_inside_;
  }

 private:
  Coordinates first_{}, end_{INT_MAX, INT_MAX, INT_MAX, INT_MAX};
  bool are_inside_ = true;
};

}  // namespace plaqos::detail
