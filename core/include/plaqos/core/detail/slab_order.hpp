#pragma once

#include <plaqos/core/detail/geometry.hpp>

namespace plaqos::detail {

/// Walks the lattice in slabs of z, each through all of t, so that neighbours in t are still
/// cached.
class SlabOrder {
 public:
  SlabOrder() = default;
  /// For sites numbered with `plane_sites` in an xy plane. A slab is halved while it has more than
  /// `most_sites` on a time slice, but not once it has `thinnest` planes or fewer.
  SlabOrder(const Geometry& geometry, int plane_sites, std::size_t most_sites, int thinnest) {
    int thickness = geometry.extent[2];
    while (thickness % 2 == 0 && thickness > thinnest &&
           std::size_t{1} * thickness * plane_sites > most_sites) {
      thickness /= 2;
    }
    slabs_ = geometry.extent[2] / thickness;
    slab_sites_ = Divisor(thickness * plane_sites);
    slices_ = Divisor(geometry.extent[3]);
  }

  /// A power of two.
  int slabs() const { return slabs_; }

  /// The site at this place of the walk.
  PLAQOS_INLINE int operator()(unsigned place) const {
    if (slabs_ == 1) return static_cast<int>(place);
    const unsigned within = slab_sites_.divide(place), slice = slices_.divide(place);
    return static_cast<int>((slice * slabs_ + place) * slab_sites_.value() + within);
  }

 private:
  int slabs_ = 1;
  Divisor slab_sites_{1}, slices_{1};
};

}  // namespace plaqos::detail
