#pragma once

#include <plaqos/core/detail/site_records.hpp>
#include <plaqos/operators/detail/stencil.hpp>
#include <plaqos/operators/staggered/detail/staggered_dirac.hpp>

// Only a site or two of each row lies on an x face, so the links that cross those faces are
// scattered in memory. The kernel for ghosts reads a second copy of them, in the ghosts' own order.

namespace plaqos::detail {

/// The forward and the backward face share records, of which each fills its own hop.
PLAQOS_INLINE int x_face_record(const Geometry& geometry, const GhostLayout& layout,
                                const Coordinates& x, int layer) {
  return layout.site(0, layer, geometry.face_index(x, 0));
}

template <Precision P, int N, int Reach>
struct GatherXFaceLinks {
  Geometry geometry;
  GhostLayout layout;
  int parity;
  SiteRecords<P, 8 * N> to, from;

  PLAQOS_INLINE void operator()(int site) const {
    const Neighbourhood around{geometry, geometry.coordinates(parity, site)};
    for (int hop = 0; hop < 2; ++hop) {
      const int layer = around.ghost_layer<Reach>(hop);
      if (layer < 0) continue;
      const int record = x_face_record(geometry, layout, around.x, layer);
      for (int k = hop * N; k < (hop + 1) * N; ++k) to.set(record, k, from.get(site, k));
    }
  }
};

/// That copy of `links`, made when first asked for and kept in `owner`. Null if x has no halo.
template <Precision P, int N, int Reach>
std::byte* x_face_links(const StaggeredLinks& owner, const HopLinks& links, int parity,
                        const GhostLayout& layout) {
  const LatticeState& lattice = links.lattice().state();
  if (!lattice.geometry.has_halo[0]) return nullptr;
  Buffer& copy = owner.x_faces[{P, Reach, parity}];
  if (copy.bytes() == 0) {
    const std::size_t records = std::size_t{Reach} * layout.layer_sites[0];
    copy = lattice.allocate("links on the x faces", records * 8 * N * real_bytes(P));
    launch(lattice.queue, "plaqos::gather_x_face_links", lattice.geometry.half_volume(),
           GatherXFaceLinks<P, N, Reach>{lattice.geometry,
                                         layout,
                                         parity,
                                         {copy.data(), CacheUse::keep},
                                         {links.data(P, parity), CacheUse::keep}});
  }
  return copy.data();
}

}  // namespace plaqos::detail
