#pragma once

#include <plaqos/fields/site_loops.hpp>

namespace plaqos::detail {

/// Walks the lattice in columns of a few rows in y and planes in z, each through all of t. Staples
/// read and write so many matrices a site that the slabs of other loops would leave the cache.
class ColumnOrder {
 public:
  explicit ColumnOrder(const Geometry& geometry)
      : plane_sites_(geometry.stride[2]), slice_sites_(geometry.stride[3]) {
    constexpr int most_sites = 2048;  // of a column on one slice
    const int row_sites = geometry.extent[0];
    int rows = geometry.extent[1], planes = geometry.extent[2];
    while (row_sites * rows * planes > most_sites) {
      const bool can_cut_rows = rows % 2 == 0 && row_sites * rows / 2 % tile_width == 0;
      if (can_cut_rows && rows > planes) {
        rows /= 2;
      } else if (planes % 2 == 0 && planes > 4) {
        planes /= 2;
      } else {
        break;
      }
    }
    run_ = Divisor(row_sites * rows);
    planes_ = Divisor(planes);
    slices_ = Divisor(geometry.extent[3]);
    runs_ = Divisor(geometry.extent[1] / rows);
  }

  /// The site at this place of the walk.
  PLAQOS_INLINE int operator()(unsigned place) const {
    const unsigned within = run_.divide(place), z = planes_.divide(place);
    const unsigned t = slices_.divide(place), run = runs_.divide(place);
    return static_cast<int>(t * slice_sites_ + (place * planes_.value() + z) * plane_sites_ +
                            run * run_.value() + within);
  }

 private:
  unsigned plane_sites_, slice_sites_;
  Divisor run_, planes_, slices_, runs_;
};

/// As `for_each_part`, in that order, for at most twelve parts.
template <unsigned Blocks, std::invocable<Site, int> Kernel>
void for_each_part_by_columns(const Lattice& lattice, const char* label, int parts,
                              const Kernel& kernel) {
  const Geometry& geometry = lattice.state().geometry;
  for_each_part_in_order<Blocks, Versions::by_grid>(lattice, label, ColumnOrder(geometry),
                                                    geometry.volume, parts, kernel);
}

}  // namespace plaqos::detail
