#include <plaqos/comm/detail/face_halo.hpp>

#include "coarse_kernels.hpp"

namespace plaqos::detail {

CoarseStencil::CoarseStencil(const LevelShape& shape)
    : slots_(shape.slots), zone_(*shape.lattice, {shape.geometry, shape.parts, shape.slots, 1}, 1) {
  const Geometry& geometry = shape.geometry;
  // An empty slot points at slot 0, which does no harm: its matrices are zero.
  std::vector<int> neighbours(std::size_t{8} * shape.positions());
  for (int site = 0; site < geometry.volume; ++site) {
    const Coordinates x = geometry.coordinates(site);
    for (int hop = 0; hop < 8; ++hop) {
      const int mu = direction_of(hop);
      const int extent = geometry.extent[mu];
      Coordinates next = x;
      next[mu] = (x[mu] + (is_forward(hop) ? 1 : extent - 1)) % extent;
      const bool leaves = geometry.has_halo[mu] && x[mu] == (is_forward(hop) ? extent - 1 : 0);
      neighbours[8 * shape.position_of(x) + hop] =
          leaves ? ~zone_.layout().site(hop, 0, geometry.face_index(x, mu, shape.parts))
                 : shape.slot_of(next);
    }
  }
  neighbours_ = upload(*shape.lattice, "coarse neighbours", neighbours);
}

}  // namespace plaqos::detail
