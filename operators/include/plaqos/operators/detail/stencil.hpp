#pragma once

#include <plaqos/comm/detail/face_halo.hpp>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/launch.hpp>
#include <plaqos/core/detail/slab_order.hpp>
#include <plaqos/fields/detail/vector_access.hpp>

// What the hop kernels share: the order of sites, neighbours, ghosts, and the steps of a hop.

namespace plaqos::detail {

/// The terms of a hop that a kernel adds up. Without halos that is all of them. With halos, one
/// kernel adds those from local sites while the messages travel, and another those from ghosts.
enum class Terms { all, local, ghost };

/// Gives each thread a site and a group of sources. The groups of a short run of sites follow each
/// other, so that they share its links in the cache. A CPU needs such runs too: the sources of one
/// site fall into the same few sets of its cache.
class SiteOrder {
 public:
  struct Task {
    int site;  ///< negative for a thread with nothing to do
    int group;
    int place;  ///< of the site in this order
  };

  /// Every site of a parity. `in` is the field that the hop reads, up to `reach` sites away.
  SiteOrder(const FieldSpan& in, int reach, int groups)
      : sites_(in.lattice->geometry.half_volume()), groups_(groups) {
    const Geometry& geometry = in.lattice->geometry;
    const std::size_t site_bytes = in.sources * in.components() * vector_bytes(in.precision);
    const std::size_t budget = cache_bytes(in.lattice->queue) / 4;
    slabs_ = {geometry, geometry.half_plane(), budget / ((2 * reach + 1) * site_bytes),
              4 * reach / 3 + 3};
  }

  /// The sites of a parity that have a ghost within reach.
  SiteOrder(const GhostZone& zone, int parity, int groups)
      : sites_(zone.boundary_count(parity)), groups_(groups), list_(zone.boundary_sites(parity)) {}

  int threads() const { return static_cast<int>(padded(sites_) * groups_.value()); }

  template <Terms T>
  PLAQOS_INLINE Task task(int thread) const {
    unsigned number = thread;
    unsigned group = 0;
    if (groups_.value() > 1) {
      unsigned run = number / site_padding;
      group = groups_.divide(run);
      number = run * site_padding + number % site_padding;
    }
    const auto place = static_cast<int>(number);
    if (place >= sites_) return {-1, 0, place};
    return {T == Terms::ghost ? list_[place] : slabs_(place), static_cast<int>(group), place};
  }

 private:
  int sites_;
  Divisor groups_;
  SlabOrder slabs_;
  const int* list_ = nullptr;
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

  /// The ghost in such a layer.
  PLAQOS_INLINE int ghost_site(const GhostLayout& layout, int hop, int layer) const {
    return layout.site(hop, layer, geometry.face_index(x, direction_of(hop)));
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
  PLAQOS_INLINE int record(int source, int ghost_site, int component) const {
    return vector_record(ghost_site, source * Components + component, sources * Components);
  }
};

/// Exchanges `Components` colour vectors for each of `sources`. `pack(queue, outgoing)` writes them
/// for the zone's sent sites.
template <Precision P, int Components, class PackVectors>
FaceHalo exchange_vectors(const GhostZone& zone, int sources, const PackVectors& pack,
                          const std::function<void()>& meanwhile = {}) {
  const auto pack_bytes = [&](const Queue& queue, std::byte* outgoing) {
    pack(queue, GhostVectors<P, Components>{outgoing, sources, zone.layout()});
  };
  return {zone, sources * Components * vector_bytes(P), pack_bytes, meanwhile};
}

template <Precision P, int Components>
GhostVectors<P, Components> ghosts_of(const FaceHalo& halo, int sources) {
  return {halo.ghosts(), sources, halo.layout()};
}

}  // namespace plaqos::detail
