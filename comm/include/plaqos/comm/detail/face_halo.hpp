#pragma once

#include <plaqos/comm/detail/exchange.hpp>

namespace plaqos::detail {

/// The eight hops from a site, and the faces they cross: 2 mu goes forward and 2 mu + 1 backward.
constexpr int direction_of(int hop) { return hop / 2; }
constexpr bool is_forward(int hop) { return hop % 2 == 0; }

/// Numbers the ghost sites of one parity: by face, then by layer outwards, then by `face_index`.
struct GhostLayout {
  std::array<int, 9> first;        ///< of each face; the last entry is the total
  std::array<int, 4> layer_sites;  ///< padded; 0 in a direction without a halo

  PLAQOS_INLINE int sites() const { return first[8]; }
  PLAQOS_INLINE int site(int face, int layer, int face_index) const {
    return first[face] + layer * layer_sites[direction_of(face)] + face_index;
  }
  PLAQOS_INLINE int face_of(int ghost_site) const {
    int face = 0;
    PLAQOS_UNROLL
    for (int next = 1; next < 8; ++next) face += ghost_site >= first[next] ? 1 : 0;
    return face;
  }
};

/// The sites of the lattice, or of a coarse level of it, as a stencil numbers them.
struct StencilSites {
  Geometry geometry;
  int parts;    ///< 2 parities, or 1
  int granule;  ///< a layer of ghosts is padded to a multiple of this
};

/// Which sites take part in a halo of faces, `depth` layers deep.
class GhostZone {
 public:
  GhostZone(const LatticeState& lattice, const StencilSites& sites, int depth);
  /// That of the lattice itself, which keeps it as a workspace.
  GhostZone(const LatticeState& lattice, int depth)
      : GhostZone(lattice, {lattice.geometry, 2, site_padding}, depth) {}

  const GhostLayout& layout() const { return layout_; }

  /// For each ghost site of a neighbour, the index of our site that fills it, or -1 for padding.
  const int* sent_sites(int parity) const { return sent_[parity].data<int>(); }

  /// Our sites that have a ghost within reach.
  const int* boundary_sites(int parity) const { return boundary_[parity].data<int>(); }
  int boundary_count(int parity) const { return boundary_count_[parity]; }

  /// Takes the memory of a halo with up to `site_bytes` at each site.
  void reserve(int site_bytes) const;

 private:
  friend class FaceHalo;

  const LatticeState& lattice_;
  GhostLayout layout_{};
  std::vector<Message> messages_;  ///< counted in sites
  std::array<Buffer, 2> sent_, boundary_;
  std::array<int, 2> boundary_count_{};
};

/// The ghosts of one field. Making it exchanges them, and it owns them for as long as it lives.
class FaceHalo {
 public:
  /// `pack` writes `site_bytes` for each of the zone's `sent_sites`. The zone is not empty.
  FaceHalo(const GhostZone& zone, int site_bytes, const Pack& pack,
           const std::function<void()>& meanwhile = {});

  const GhostLayout& layout() const { return layout_; }
  std::byte* ghosts() const { return ghosts_.data(); }

 private:
  GhostLayout layout_;
  Buffer ghosts_;
};

}  // namespace plaqos::detail
