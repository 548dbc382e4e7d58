#pragma once

#include <plaqos/comm/detail/face_halo.hpp>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/cached_words.hpp>
#include <plaqos/core/detail/launch.hpp>
#include <plaqos/core/detail/slab_order.hpp>
#include <plaqos/fields/detail/vector_access.hpp>

// What the hop kernels share: the order of sites, neighbours and ghosts.

namespace plaqos::detail {

/// Where the sites of a kernel may have their neighbours. Telling ghosts apart costs instructions,
/// so there are also kernels that do so along x alone, or not at all.
enum class Neighbours { local, ghosts_in_x, any };

/// Whether to work out the address of a ghost in `layer` along `hop`. A GPU does so for every site
/// and then picks one of the two, since a branch would keep it from loading ahead.
template <Neighbours Where>
PLAQOS_INLINE bool may_read_ghost(int hop, int layer) {
  const bool may =
      Where == Neighbours::ghosts_in_x ? direction_of(hop) == 0 : Where == Neighbours::any;
  return may && (has_gpu_shapes || layer >= 0);
}

/// Whether a piece should take the code for ghosts though it reads none. On a GPU it runs beside
/// the outer one, and two different 16-bit kernels would crowd the instruction cache.
template <Precision P>
bool shares_outer_code(const Piece& piece) {
  return has_gpu_shapes && P == Precision::fixed16 && piece.is_inner;
}

/// The order for a hop that reads `in` up to `reach` sites away.
inline SlabOrder slab_order(const FieldSpan& in, int reach) {
  const Geometry& geometry = in.lattice->geometry;
  const std::size_t site_bytes = in.sources * in.components() * vector_bytes(in.precision);
  const std::size_t budget = cache_bytes(in.lattice->queue) / 4;
  return {geometry, geometry.half_plane(), budget / ((2 * reach + 1) * site_bytes),
          4 * reach / 3 + 3};
}

/// The sources of a batch whose ghosts travel together. Fewer would hide more of the messages, but
/// would share the links less.
inline constexpr int sources_per_message = 6;

inline FieldSpan sources_of(const FieldSpan& span, const Piece& piece) {
  return span.slice(piece.first_source, piece.sources);
}

/// Gives each thread a site and a group of sources. The groups of a short run of sites follow each
/// other, so that they share its links in the cache. A CPU needs such runs too: the sources of one
/// site fall into the same few sets of its cache.
class SiteOrder {
 public:
  struct Task {
    int site;  ///< negative for a thread with nothing to do
    int group;
    int place;  ///< consecutive in a warp, and the site's own among all pieces
  };

  /// The sites of `piece`, on either parity.
  SiteOrder(const Geometry& geometry, const Piece& piece, int groups)
      : sites_(geometry.half_volume()),
        places_(piece.runs != nullptr ? piece.run_count * site_padding : sites_),
        groups_(groups),
        slabs_(piece.order),
        runs_(piece.runs) {}

  int threads() const { return static_cast<int>(padded(places_) * groups_.value()); }

  PLAQOS_INLINE Task task(int thread) const {
    unsigned number = thread;
    unsigned group = 0;
    if (groups_.value() > 1) {
      unsigned run = number / site_padding;
      group = groups_.divide(run);
      number = run * site_padding + number % site_padding;
    }
    if (runs_ != nullptr) number = look_up(runs_ + number / site_padding) + number % site_padding;
    const auto place = static_cast<int>(number);
    if (place >= sites_) return {-1, 0, place};
    return {runs_ != nullptr ? place : slabs_(place), static_cast<int>(group), place};
  }

 private:
  int sites_, places_;
  Divisor groups_;
  SlabOrder slabs_;
  const int* runs_;
};

/// The sites around local site x.
struct Neighbourhood {
  const Geometry& geometry;
  Coordinates x;

  /// Which layer of ghosts lies `reach` sites along `hop`; negative if that site is local.
  PLAQOS_INLINE int ghost_layer(int hop, int reach) const {
    const int mu = direction_of(hop);
    if (!geometry.has_halo[mu]) return -1;
    return is_forward(hop) ? x[mu] + reach - geometry.extent[mu] : reach - 1 - x[mu];
  }

  /// The index of the local site `Reach` sites along `hop`, wrapping around the local box.
  template <int Reach>
  PLAQOS_INLINE int local_site(int hop) const {
    const int mu = direction_of(hop);
    const int extent = geometry.extent[mu];
    // Three sites round a ring of one or two are one.
    const int distance = Reach > 2 && extent <= 2 ? Reach - 2 : Reach;
    const int step = is_forward(hop) ? distance - (x[mu] + distance >= extent ? extent : 0)
                                     : (x[mu] < distance ? extent : 0) - distance;
    return geometry.index_along(x, mu, step);
  }
};

/// A halo buffer: `Components` colour vectors for each source at each ghost site.
template <Precision P, int Components>
struct GhostVectors {
  /// From one of a site's vectors to the next.
  static constexpr std::size_t vector_stride = tile_width * vector_bytes(P);

  std::byte* data = nullptr;
  int sources = 0;
  GhostLayout layout{};

  PLAQOS_INLINE ColourVector<RealOf<P>> load(int source, int ghost_site, int component = 0) const {
    return load_vector<P>(data, record(source, ghost_site, component));
  }
  PLAQOS_INLINE void store(int source, int ghost_site, int component,
                           const ColourVector<RealOf<P>>& v) const {
    store_vector<P>(data, record(source, ghost_site, component), v);
  }
  /// That of the first source, for the ghost in `layer` along `hop`. Layers are whole tiles.
  PLAQOS_INLINE int first_record(const Neighbourhood& around, int hop, int layer) const {
    return layout.site(hop, layer, 0) * sources * Components +
           record(0, around.geometry.face_index(around.x, direction_of(hop)));
  }
  PLAQOS_INLINE int record(int source, int ghost_site, int component = 0) const {
    return site_record(ghost_site, source * Components + component, sources * Components);
  }
};

}  // namespace plaqos::detail
