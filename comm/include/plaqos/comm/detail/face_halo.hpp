#pragma once

#include <plaqos/comm/detail/exchange.hpp>
#include <plaqos/core/detail/rows.hpp>
#include <plaqos/core/detail/slab_order.hpp>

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
  int slots;    ///< of one part, padding included
  int granule;  ///< slots form *runs* of this many, and a layer of ghosts is padded to whole runs
};

/// What one kernel packs: all the faces of some sources.
struct Faces {
  int first_source, sources;
  std::byte* outgoing;  ///< of these sources
};

/// What one kernel of a stencil computes, with all its terms: some sources, on some sites.
struct Piece {
  int first_source, sources;
  SlabOrder order;
  /// Of these sources. Null if none of the sites reaches a ghost.
  std::byte* ghosts = nullptr;
  /// The first slots of its runs, in that order. Null if it has every site.
  const int* runs = nullptr;
  int run_count = 0;
  /// Serves instead of `runs`, if it does so for all the pieces.
  Rows rows{};
  /// True if its sites reach ghosts along x alone.
  bool is_inner = false;
};

using ComputePiece = std::function<void(const Queue&, const Piece&)>;

/// A stencil that reads ghosts.
struct StencilWork {
  int sources;
  int source_bytes;  ///< at a ghost site
  std::function<void(const Queue&, const Faces&)> pack;
  ComputePiece compute;
  /// The sources that travel together, while those before them are computed.
  int sources_together = sources;
  SlabOrder order{};
};

/// Which sites take part in a halo of faces, `depth` layers deep.
class GhostZone {
 public:
  GhostZone(const LatticeState& lattice, const StencilSites& sites, int depth);
  /// That of the lattice itself, which keeps it as a workspace.
  GhostZone(const LatticeState& lattice, int depth)
      : GhostZone(lattice,
                  {lattice.geometry, 2, lattice.geometry.padded_half_volume(), site_padding},
                  depth) {}

  const GhostLayout& layout() const { return layout_; }
  /// Counted in ghost sites, not in bytes.
  const std::vector<Message>& messages() const { return messages_; }

  /// For each ghost site of a neighbour, the index of our site that fills it, or -1 for padding.
  const int* sent_sites(int parity) const { return sent_[parity].data<int>(); }

  /// Takes the memory of a halo with up to `site_bytes` at each site.
  void reserve(int site_bytes) const;

  /// Exchanges the ghosts, and has each piece computed as soon as it has its own: the inner rows
  /// after the x faces, and the outer ones after the rest. Without halos there is one piece.
  void run(const StencilWork& work) const;

 private:
  /// Adds a stage for each group of sources: the faces `first_face` to `end_face`, and then
  /// `sites`.
  void add_stages(std::vector<Stage>& stages, const StencilWork& work, std::byte* incoming,
                  int first_face, int end_face, const Piece& sites) const;

  const LatticeState& lattice_;
  GhostLayout layout_{};
  std::vector<Message> messages_;
  std::array<Buffer, 2> sent_;
  std::optional<Rows> inner_rows_;
  /// For 1, 2, 4 and more slabs: the inner runs, and then the outer ones.
  Buffer runs_;
  int run_count_, inner_runs_ = 0;
};

}  // namespace plaqos::detail
