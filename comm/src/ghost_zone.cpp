#include <algorithm>
#include <climits>
#include <plaqos/comm/detail/ghost_zone.hpp>
#include <plaqos/core/detail/require.hpp>

namespace plaqos::detail {
namespace {

GhostLayout make_layout(const Geometry& geometry, int depth) {
  GhostLayout layout{};
  for (int face = 0; face < 8; ++face) {
    const int mu = direction_of(face);
    layout.layer_sites[mu] = geometry.has_halo[mu] ? geometry.padded_half_face(mu) : 0;
    layout.first[face + 1] = layout.first[face] + depth * layout.layer_sites[mu];
  }
  return layout;
}

std::vector<Message> ghost_messages(const LatticeState& lattice, int depth, int site_bytes) {
  const GhostLayout layout = make_layout(lattice.geometry, depth);
  // A stored colour vector takes at least 16 bytes, and kernels number them with 32 bits.
  require(std::int64_t{layout.sites()} * site_bytes / 16 <= INT_MAX, "a halo of ", layout.sites(),
          " sites with ", site_bytes, " bytes each is too large: use more ranks");
  std::vector<Message> messages;
  for (int face = 0; face < 8; ++face) {
    const int mu = direction_of(face);
    if (!lattice.geometry.has_halo[mu]) continue;
    const int extent = lattice.geometry.extent[mu];
    for (int layer = 0; layer < depth; layer += extent) {
      const int owner = (is_forward(face) ? 1 : -1) * (layer / extent + 1);
      const std::size_t first = layout.site(face, layer, 0);
      const std::size_t sites = std::min(extent, depth - layer) * layout.layer_sites[mu];
      messages.push_back({first * site_bytes, sites * site_bytes, lattice.neighbour(mu, -owner),
                          lattice.neighbour(mu, owner)});
    }
  }
  return messages;
}

}  // namespace

GhostZone::GhostZone(const LatticeState& lattice, int depth)
    : layout_(make_layout(lattice.geometry, depth)) {
  const Geometry& geometry = lattice.geometry;
  for (int parity = 0; parity < 2; ++parity) {
    std::vector<int> sent(layout_.sites(), -1);
    std::vector<int> boundary, row_ends;
    for (int site = 0; site < geometry.half_volume(); ++site) {
      const Coordinates x = geometry.coordinates(parity, site);
      int last_face = -1;
      for (int face = 0; face < 8; ++face) {
        const int mu = direction_of(face);
        if (!geometry.has_halo[mu]) continue;
        // Our first layers are the forward ghosts of the ranks behind us, and the reverse.
        const int nearest = is_forward(face) ? x[mu] : geometry.extent[mu] - 1 - x[mu];
        for (int layer = nearest; layer < depth; layer += geometry.extent[mu]) {
          sent[layout_.site(face, layer, geometry.face_index(x, mu))] = site;
          last_face = face;
        }
      }
      if (last_face < 0) continue;
      // Where only x has a ghost, a deep halo takes a few sites of a row. Between the whole rows,
      // they would put every warp out of line with the tiles.
      (depth > 1 && direction_of(last_face) == 0 ? row_ends : boundary).push_back(site);
    }
    // The sites that the interior kernel wrote last are the likeliest to be in cache.
    std::reverse(boundary.begin(), boundary.end());
    boundary.insert(boundary.end(), row_ends.rbegin(), row_ends.rend());
    sent_[parity] = upload(lattice, "sent sites", sent);
    boundary_[parity] = upload(lattice, "boundary sites", boundary);
    boundary_count_[parity] = static_cast<int>(boundary.size());
  }
}

GhostExchange::GhostExchange(const LatticeState& lattice, int depth, int site_bytes)
    : Exchange(lattice, ghost_messages(lattice, depth, site_bytes)) {}

void reserve_ghosts(const LatticeState& lattice, int depth, int site_bytes) {
  if (!lattice.geometry.any_halo()) return;
  lattice.workspace<GhostZone>(depth);
  lattice.workspace<GhostExchange>(depth, site_bytes);
}

}  // namespace plaqos::detail
