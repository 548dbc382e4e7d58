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

/// Which sites take part in a halo `depth` layers deep. A workspace of the lattice.
class GhostZone {
 public:
  GhostZone(const LatticeState& lattice, int depth);

  const GhostLayout& layout() const { return layout_; }

  /// For each ghost site of a neighbour, the index of our site that fills it, or -1 for padding.
  const int* sent_sites(int parity) const { return sent_[parity].data<int>(); }

  /// Our sites that have a ghost within reach.
  const int* boundary_sites(int parity) const { return boundary_[parity].data<int>(); }
  int boundary_count(int parity) const { return boundary_count_[parity]; }

 private:
  GhostLayout layout_{};
  std::array<Buffer, 2> sent_, boundary_;
  std::array<int, 2> boundary_count_{};
};

/// The messages that fill a ghost zone with `site_bytes` a site. Where the local extent is less
/// than the depth, the outer layers come from ranks further away. A workspace of the lattice.
class GhostExchange : public Exchange {
 public:
  GhostExchange(const LatticeState& lattice, int depth, int site_bytes);
};

/// Makes those two workspaces, if the lattice has a halo.
void reserve_ghosts(const LatticeState& lattice, int depth, int site_bytes);

}  // namespace plaqos::detail
