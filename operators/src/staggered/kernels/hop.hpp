#pragma once

#include <plaqos/core/detail/product_sum.hpp>
#include <plaqos/operators/detail/hop_link_access.hpp>
#include <plaqos/operators/detail/stencil.hpp>
#include <plaqos/operators/detail/sums_by_warp.hpp>
#include <plaqos/operators/staggered/detail/staggered_dirac.hpp>

#include "staggered/hop_instances.hpp"

namespace plaqos::detail {

/// out = a D in + b y. Links of one and of three sites have `Near` and `Far` reals, and Far is 0
/// for the one-link operator. A thread applies each link to `Batch` sources.
template <Precision P, int Near, int Far, int Batch, Neighbours Where>
struct StaggeredHop {
  using Real = RealOf<P>;
  using Sums = std::array<ProductSum<Real>, Batch>;

  Geometry geometry;
  SiteOrder order;
  int parity, sources;
  SiteVectors<P, 1> out, in, y;
  GhostVectors<P, 1> ghosts;
  HopLinkAccess<P, Near> near_links;
  HopLinkAccess<P, std::max(Far, 8)> far_links;  ///< unused if Far is 0
  Real far_over_near;                            ///< the ratio of the links' scales
  Real a, b;                                     ///< a includes the scale of the near links
  WarpSumAccess<P, 1> step_sums;

  PLAQOS_INLINE void operator()(int thread) const {
    const auto [site, group, place] = order.task(thread);
    if (site < 0) return;
    const Neighbourhood around{geometry, geometry.coordinates(parity, site)};
    // A last group that is short repeats sources of the one before it, but does not store them.
    const int first_source = Batch == 1 ? group : std::min(group * Batch, sources - Batch);

    Sums sums{};
    if constexpr (Far > 0) {
      add_hops<3>(sums, far_links, around, site, first_source);
      PLAQOS_UNROLL
      for (int s = 0; s < Batch; ++s) sums[s].scale(far_over_near);
    }
    add_hops<1>(sums, near_links, around, site, first_source);

    std::array<ColourVector<Real>, Batch> added{};
    if (b != 0 || step_sums.is_wanted()) {
      PLAQOS_UNROLL
      for (int s = 0; s < Batch; ++s) added[s] = y.load(first_source + s, site);
    }
    std::array<ColourVector<Real>, Batch> results;
    PLAQOS_UNROLL
    for (int s = 0; s < Batch; ++s) results[s] = a * sums[s].total() + b * added[s];
    if constexpr (has_gpu_shapes) {
      if (step_sums.is_wanted()) step_sums.add(first_source, site, place, added, results);
    }
    PLAQOS_UNROLL
    for (int s = 0; s < Batch; ++s) {
      if (first_source + s >= group * Batch) out.store(first_source + s, site, 0, results[s]);
    }
  }

  template <int Reach, class Links>
  PLAQOS_INLINE void add_hops(Sums& sums, const Links& links, const Neighbourhood& around, int site,
                              int first_source) const {
    PLAQOS_UNROLL
    for (int mu = 0; mu < 4; ++mu) {
      add_hop<Reach, 0>(sums, links, around, mu, site, first_source);
      add_hop<Reach, 1>(sums, links, around, mu, site, first_source);
    }
  }

  template <int Reach, int Backward, class Links>
  PLAQOS_INLINE void add_hop(Sums& sums, const Links& links, const Neighbourhood& around, int mu,
                             int site, int first_source) const {
    const int hop = 2 * mu + Backward;
    SiteVectors<P, 1> vectors = in;
    int record = around.local_site<Reach>(hop);
    if (const int layer = around.ghost_layer(hop, Reach); may_read_ghost<Where>(hop, layer)) {
      const int ghost_record = ghosts.first_record(around, hop, layer);
      record = layer < 0 ? record : ghost_record;
      vectors.data = layer < 0 ? in.data : ghosts.data;
      vectors.source_stride = layer < 0 ? in.source_stride : ghosts.vector_stride;
    }
    const ColourMatrix<Real> link = links.matrix(links.stored(site, hop), around, hop,
                                                 staggered_sign(geometry.to_global(around.x), mu));
    PLAQOS_UNROLL
    for (int s = 0; s < Batch; ++s) {
      const ColourVector<Real> v = vectors.load(first_source + s, record);
      if constexpr (Backward == 0) {
        sums[s].add(link, v);
      } else {
        sums[s].subtract_adjoint(adjoint(link), v);
      }
    }
  }
};

/// Copies what the neighbouring ranks need. A thread takes
/// several sites and loads them together, so that few threads, which displace the hop's, fill the
/// memory bus.
template <Precision P>
struct PackStaggeredFaces {
  static constexpr int thread_sites = 4;  // divides any padded count
  using Stored = std::conditional_t<P == Precision::fixed16, Word, ColourVector<RealOf<P>>>;

  GhostVectors<P, 1> outgoing;
  SiteVectors<P, 1> in;
  const int* sent_sites;

  PLAQOS_INLINE int threads() const { return outgoing.layout.sites() / thread_sites; }

  PLAQOS_INLINE void operator()(int first) const {
    for (int source = 0; source < outgoing.sources; ++source) {
      std::array<Stored, thread_sites> vectors;
      PLAQOS_UNROLL
      for (int k = 0; k < thread_sites; ++k) {
        // Padding is sent too, and never read.
        vectors[k] = load(source, std::max(sent_sites[first + k * threads()], 0));
      }
      PLAQOS_UNROLL
      for (int k = 0; k < thread_sites; ++k) store(source, first + k * threads(), vectors[k]);
    }
  }

  // 16-bit vectors move as they are, without being rounded again.
  PLAQOS_INLINE Stored load(int source, int site) const {
    if constexpr (P == Precision::fixed16) {
      return reinterpret_cast<const Word*>(in.data + source * in.source_stride)[site];
    } else {
      return in.load(source, site);
    }
  }
  PLAQOS_INLINE void store(int source, int ghost_site, const Stored& v) const {
    if constexpr (P == Precision::fixed16) {
      reinterpret_cast<Word*>(outgoing.data)[outgoing.record(source, ghost_site)] = v;
    } else {
      outgoing.store(source, ghost_site, 0, v);
    }
  }
};

/// One piece of a hop, and the queue for it.
struct StaggeredPiece {
  const StaggeredLinks& links;
  const StaggeredHopCall& call;
  const Queue& queue;
  const Piece& piece;
  const GhostLayout& layout;
};

/// Of HISQ's kernel for one source, as measured. Decoding 16 bits needs more warps to hide it.
constexpr int resident_teams(Precision precision, Neighbours where) {
  if (precision == Precision::fixed16) return where == Neighbours::any ? 5 : 6;
  return precision == Precision::float32 && where != Neighbours::local ? 3 : 4;
}

template <Precision P, int Near, int Far, int Batch, Neighbours Where>
void launch_staggered_hop(const StaggeredPiece& work) {
  using Real = RealOf<P>;
  const auto& [links, call, queue, piece, layout] = work;
  const Geometry& geometry = call.in.lattice->geometry;
  const HopLinks& near = links.one_link;
  const HopLinks& far = links.three_link ? *links.three_link : near;
  const int parity = parity_of(call.out.sites);
  const CacheUse use =
      cache_use_for(queue, near.records().bytes(P) + (Far > 0 ? far.records().bytes(P) : 0));
  const StaggeredHop<P, Near, Far, Batch, Where> kernel{
      geometry,
      {geometry, piece, (piece.sources + Batch - 1) / Batch},
      parity,
      piece.sources,
      SiteVectors<P, 1>(sources_of(call.out, piece)),
      SiteVectors<P, 1>(sources_of(call.in, piece)),
      SiteVectors<P, 1>(sources_of(call.y, piece)),
      {piece.ghosts, piece.sources, layout},
      {near, parity, use},
      {far, parity, use},
      static_cast<Real>(far.scale(P) / near.scale(P)),
      static_cast<Real>(call.a * near.scale(P)),
      static_cast<Real>(call.b),
      {call.sums, piece}};
  const char* const label = "plaqos::staggered_hop";
  if constexpr (Batch > 1 && (P == Precision::fixed16 || Where == Neighbours::any)) {
    // The code outgrows a GPU's instruction cache, and the warps of a team fetch it together.
    constexpr int size = Batch == 6 ? 256 : 512;
    launch_in_teams<size, 512 / size>(queue, label, kernel.order.threads(), kernel);
  } else {
    launch<128, Far == 9 && Batch == 1 ? resident_teams(P, Where) : 4>(
        queue, label, kernel.order.threads(), kernel);
  }
}

template <Precision P, int Near, int Far, int Batch>
void compute(const StaggeredPiece& work) {
  if constexpr (has_gpu_shapes && P != Precision::float64 && Far == 9 && Batch == 1) {
    if (work.piece.is_inner) {
      return launch_staggered_hop<P, Near, Far, Batch, Neighbours::ghosts_in_x>(work);
    }
  }
  if (work.piece.ghosts != nullptr || (Batch > 1 && shares_outer_code<P>(work.piece))) {
    return launch_staggered_hop<P, Near, Far, Batch, Neighbours::any>(work);
  }
  launch_staggered_hop<P, Near, Far, Batch, Neighbours::local>(work);
}

/// The combinations that are built. Only the default formats share links between sources, and
/// without halos six share them where decoding them is a large part of the work.
template <Precision P>
void choose_and_compute(const StaggeredPiece& work) {
  const int sources = work.piece.sources;
  if (work.links.three_link) {
    const int far = reals_of(work.links.three_link->format());
    if constexpr (!teams_are_single && P == Precision::fixed16) {
      if (far == 9 && (sources == 6 || sources > 9) && !work.call.in.lattice->geometry.any_halo()) {
        return launch_staggered_hop<P, 18, 9, 6, Neighbours::local>(work);
      }
    }
    if (far == 9 && sources >= 3) return compute<P, 18, 9, 3>(work);
    if (far == 9) return compute<P, 18, 9, 1>(work);
    if (far == 13) return compute<P, 18, 13, 1>(work);
    return compute<P, 18, 18, 1>(work);
  }
  const int near = reals_of(work.links.one_link.format());
  if (near == 8 && sources >= 3) return compute<P, 8, 0, 3>(work);
  if (near == 8) return compute<P, 8, 0, 1>(work);
  if (near == 12) return compute<P, 12, 0, 1>(work);
  compute<P, 18, 0, 1>(work);
}

template <Precision P>
void staggered_hop(const StaggeredLinks& links, const StaggeredHopCall& call) {
  const int reach = links.three_link ? 3 : 1;
  const GhostZone& zone = call.in.lattice->workspace<GhostZone>(reach);
  const auto pack = [&](const Queue& queue, const Faces& faces) {
    const PackStaggeredFaces<P> kernel{
        {faces.outgoing, faces.sources, zone.layout()},
        SiteVectors<P, 1>(call.in.slice(faces.first_source, faces.sources)),
        zone.sent_sites(parity_of(call.in.sites))};
    launch<128>(queue, "plaqos::pack_staggered_faces", kernel.threads(), kernel);
  };
  const auto compute_piece = [&](const Queue& queue, const Piece& piece) {
    choose_and_compute<P>({links, call, queue, piece, zone.layout()});
  };
  zone.run({call.in.sources, vector_bytes(P), pack, compute_piece, sources_per_message,
            slab_order(call.in, reach)});
}

}  // namespace plaqos::detail
