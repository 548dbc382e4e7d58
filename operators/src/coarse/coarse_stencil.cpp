#include <plaqos/comm/detail/ghost_zone.hpp>

#include "coarse_kernels.hpp"

namespace plaqos::detail {

CoarseStencil::CoarseStencil(const LevelShape& shape)
    : lattice_(*shape.lattice), slots_(shape.slots), site_numbers_(shape.site_numbers()) {
  const Geometry& geometry = shape.geometry;
  for (int face = 0; face < 8; ++face) {
    const int mu = direction_of(face);
    const int sites = geometry.has_halo[mu] ? geometry.volume / geometry.extent[mu] : 0;
    face_start_[face + 1] = face_start_[face] + (sites + shape.parts - 1) / shape.parts;
  }
  const auto ghost_site = [&](int face, const Coordinates& x) {
    return face_start_[face] + geometry.face_number(x, direction_of(face)) / shape.parts;
  };

  // An empty slot points at slot 0, which does no harm: its matrices are zero.
  std::vector<int> neighbours(std::size_t{8} * shape.positions());
  std::vector<int> sent(std::size_t{1} * shape.parts * ghost_sites());
  for (int site = 0; site < geometry.volume; ++site) {
    const Coordinates x = geometry.coordinates(site);
    for (int hop = 0; hop < 8; ++hop) {
      const int mu = direction_of(hop);
      const int extent = geometry.extent[mu];
      Coordinates next = x;
      next[mu] = (x[mu] + (is_forward(hop) ? 1 : extent - 1)) % extent;
      int& neighbour = neighbours[8 * shape.position_of(x) + hop];
      if (geometry.has_halo[mu] && x[mu] == (is_forward(hop) ? extent - 1 : 0)) {
        neighbour = ~ghost_site(hop, x);
        // The site that we reach reaches us by the opposite hop.
        sent[shape.part_of(x) * ghost_sites() + ghost_site(hop ^ 1, x)] = shape.slot_of(x);
      } else {
        neighbour = shape.slot_of(next);
      }
    }
  }
  neighbours_ = upload(lattice_, "coarse neighbours", neighbours);
  if (!sent.empty()) sent_ = upload(lattice_, "coarse sent sites", sent);
}

Exchange& CoarseStencil::exchange(int sources) const {
  if (const auto found = exchanges_.find(sources); found != exchanges_.end()) return found->second;
  const std::size_t site_bytes = sizeof(Single) * sources * site_numbers_;
  std::vector<Message> messages;
  for (int face = 0; face < 8; ++face) {
    const int sites = face_start_[face + 1] - face_start_[face];
    if (sites == 0) continue;
    const int owner = is_forward(face) ? 1 : -1;
    messages.push_back({face_start_[face] * site_bytes, sites * site_bytes,
                        lattice_.neighbour(direction_of(face), -owner),
                        lattice_.neighbour(direction_of(face), owner)});
  }
  return exchanges_.try_emplace(sources, lattice_, messages).first->second;
}

}  // namespace plaqos::detail
