#include <algorithm>
#include <climits>
#include <plaqos/comm/detail/face_halo.hpp>
#include <plaqos/core/detail/require.hpp>

namespace plaqos::detail {
namespace {

GhostLayout make_layout(const StencilSites& sites, int depth) {
  const Geometry& geometry = sites.geometry;
  GhostLayout layout{};
  for (int face = 0; face < 8; ++face) {
    const int mu = direction_of(face);
    const int layer = geometry.has_halo[mu] ? geometry.volume / geometry.extent[mu] : 0;
    const int granules = (layer + sites.parts * sites.granule - 1) / (sites.parts * sites.granule);
    layout.layer_sites[mu] = granules * sites.granule;
    layout.first[face + 1] = layout.first[face] + depth * layout.layer_sites[mu];
  }
  return layout;
}

/// Where the local extent is less than the depth, the outer layers come from ranks further away.
std::vector<Message> list_messages(const LatticeState& lattice, const Geometry& geometry,
                                   const GhostLayout& layout, int depth) {
  std::vector<Message> messages;
  for (int face = 0; face < 8; ++face) {
    const int mu = direction_of(face);
    if (!geometry.has_halo[mu]) continue;
    const int extent = geometry.extent[mu];
    for (int layer = 0; layer < depth; layer += extent) {
      const int owner = (is_forward(face) ? 1 : -1) * (layer / extent + 1);
      const std::size_t first = layout.site(face, layer, 0);
      const std::size_t sites = std::min(extent, depth - layer) * layout.layer_sites[mu];
      messages.push_back(
          {first, sites, lattice.neighbour(mu, -owner), lattice.neighbour(mu, owner)});
    }
  }
  return messages;
}

struct SiteLists {
  std::vector<int> sent, boundary;
};

SiteLists list_sites(const StencilSites& sites, const GhostLayout& layout, int depth, int part) {
  const Geometry& geometry = sites.geometry;
  std::vector<int> sent(layout.sites(), -1);
  std::vector<int> boundary, row_ends;
  for (int number = 0; number < geometry.volume; ++number) {
    const Coordinates x = geometry.coordinates(number);
    if (geometry.part(x, sites.parts) != part) continue;
    const int site = geometry.index(x, sites.parts);
    int last_face = -1;
    for (int face = 0; face < 8; ++face) {
      const int mu = direction_of(face);
      if (!geometry.has_halo[mu]) continue;
      // Our first layers are the forward ghosts of the ranks behind us, and the reverse.
      const int nearest = is_forward(face) ? x[mu] : geometry.extent[mu] - 1 - x[mu];
      for (int layer = nearest; layer < depth; layer += geometry.extent[mu]) {
        sent[layout.site(face, layer, geometry.face_index(x, mu, sites.parts))] = site;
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
  return {std::move(sent), std::move(boundary)};
}

std::size_t halo_bytes(const GhostLayout& layout, int site_bytes) {
  const std::int64_t bytes = std::int64_t{layout.sites()} * site_bytes;
  // A stored colour vector takes at least 16 bytes, and kernels number them with 32 bits.
  require(bytes / 16 <= INT_MAX, "a halo of ", layout.sites(), " sites with ", site_bytes,
          " bytes each is too large: use more ranks");
  return bytes;
}

}  // namespace

GhostZone::GhostZone(const LatticeState& lattice, const StencilSites& sites, int depth)
    : lattice_(lattice),
      layout_(make_layout(sites, depth)),
      messages_(list_messages(lattice, sites.geometry, layout_, depth)) {
  for (int part = 0; part < sites.parts && !messages_.empty(); ++part) {
    SiteLists lists;
    lattice.comm.agree([&] { lists = list_sites(sites, layout_, depth, part); });
    sent_[part] = upload(lattice, "sent sites", lists.sent);
    boundary_[part] = upload(lattice, "boundary sites", lists.boundary);
    boundary_count_[part] = static_cast<int>(lists.boundary.size());
  }
}

void GhostZone::reserve(int site_bytes) const {
  if (!messages_.empty()) reserve_exchange(lattice_, halo_bytes(layout_, site_bytes));
}

FaceHalo::FaceHalo(const GhostZone& zone, int site_bytes, const Pack& pack,
                   const std::function<void()>& meanwhile)
    : layout_(zone.layout()) {
  zone.reserve(site_bytes);
  std::vector<Message> messages = zone.messages_;
  for (Message& message : messages) {
    message.offset *= site_bytes;
    message.bytes *= site_bytes;
  }
  ghosts_ = exchange(zone.lattice_, messages, pack, meanwhile);
}

}  // namespace plaqos::detail
