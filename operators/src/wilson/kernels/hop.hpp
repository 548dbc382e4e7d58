#pragma once

#include <plaqos/core/detail/link_factors.hpp>
#include <plaqos/core/detail/teams.hpp>
#include <plaqos/operators/detail/hop_link_access.hpp>
#include <plaqos/operators/detail/stencil.hpp>
#include <plaqos/operators/detail/sums_by_warp.hpp>
#include <plaqos/operators/wilson/detail/site_term_access.hpp>
#include <plaqos/operators/wilson/detail/spinor_access.hpp>

#include "wilson/kernel_instances.hpp"

namespace plaqos::detail {

/// The sign of gamma_mu in the projector of `hop`, given that of the forward hops.
template <class Real>
PLAQOS_INLINE Real projector_sign(int hop, Real forward_sign) {
  return is_forward(hop) ? forward_sign : -forward_sign;
}

inline int forward_sign_for(Dagger dagger) { return dagger == Dagger::yes ? 1 : -1; }

/// So many hops before its use a link is loaded, which keeps a GPU's memory busy. Longer links, or
/// two columns in double precision, leave no registers for that.
constexpr int hops_to_load_ahead(Precision precision, int link_reals, int batch) {
  if (!has_gpu_shapes || link_reals > 8) return 0;
  if (batch == 1) return 4;
  return precision == Precision::float64 ? 0 : 8;
}

/// What a kernel can do after the hops. In 16 bits even code that it skips slows it, so there one
/// for CG's sums stands beside the plain one, and one that inverts the site term only by
/// elimination.
enum class Ending { plain, summing, eliminating };

/// A WilsonHopCall on links of N reals. A thread applies each link and each clover block to `Batch`
/// columns.
template <Precision P, int N, int Batch, Neighbours Where, Ending End = Ending::plain>
struct WilsonHop {
  using Real = RealOf<P>;
  using Sums = Columns<Real, Batch>;
  static constexpr int links_ahead = hops_to_load_ahead(P, N, Batch);
  /// Whether the links travel while the neighbours are found, and the clover term during the last
  /// hop. That gains only where a kernel waits as long for arithmetic as for memory.
  static constexpr bool prefetches = P == Precision::fixed16 && N == 8 && Batch == 1;

  Geometry geometry;
  SiteOrder order;
  int parity, columns;
  Spinors<P> out, in, y;
  GhostVectors<P, 2> ghosts;
  HopLinkAccess<P, N> links;
  SiteTermAccess<P> term;
  Fused fused;
  Real forward_sign;
  Real a, b;         ///< a includes the scale of the links
  CacheUse out_use;  ///< heeded for one column
  WarpSumAccess<P, 4> step_sums;

  PLAQOS_INLINE void operator()(int thread) const {
    const SiteOrder::Task task = order.task(thread);
    if (task.site < 0) return;
    if constexpr (prefetches) links.records.prefetch_tile(task.site);
    finish(task, hops(task.site, first_column(task.group)), [&](Sums& v) {
      if constexpr (End == Ending::eliminating) {
        term.eliminate(task.site, v);
      } else {
        term.divide(task.site, v);
      }
    });
  }

  /// A last group that is short repeats a column of the one before it, but does not store it.
  PLAQOS_INLINE int first_column(int group) const {
    return Batch == 1 ? group : std::min(group * Batch, columns - Batch);
  }

  PLAQOS_INLINE bool divides() const {
    return fused == Fused::inverse_on_hop || fused == Fused::inverse_on_sum;
  }

  /// All that follows the eight hops. `divide` applies the inverse of the site term.
  template <Registers Use = Registers::spare, class Divide>
  PLAQOS_INLINE void finish(const SiteOrder::Task& task, Sums sums, const Divide& divide) const {
    const int site = task.site, first = first_column(task.group);
    // The eliminating kernel has nothing to jump over before its inverse.
    const auto add_term = [&] { term.template add_product<Use>(site, b, y, first, sums); };
    if (End != Ending::eliminating && b != 0) {
      if (fused == Fused::term_on_added) add_term();
      if (fused == Fused::inverse_on_sum) y.add_to(sums, b, first, site);
    }
    if (divides()) divide(sums);
    if (b != 0) {
      if (End == Ending::eliminating && fused == Fused::term_on_added) add_term();
      if (fused == Fused::nothing || fused == Fused::inverse_on_hop) y.add_to(sums, b, first, site);
    }
    const auto hint = Use == Registers::spare && Batch == 1 ? std::optional(out_use) : std::nullopt;
    PLAQOS_UNROLL
    for (int s = 0; s < Batch; ++s) {
      if (first + s >= task.group * Batch) out.store(first + s, site, sums[s], hint);
    }
    if constexpr (End == Ending::summing) {
      const auto result = [&](int s, int spin) { return sums[s][spin / 2].spins[spin % 2]; };
      step_sums.template add<Batch>(first, site, task.place, result);
    }
  }

  PLAQOS_INLINE Sums hops(int site, int first) const {
    const Neighbourhood around{geometry, geometry.coordinates(parity, site)};
    std::array<HopSpinor<Real>, Batch> sums{};
    std::array<Reals<Real, N>, 8> stored;
    PLAQOS_UNROLL
    for (int hop = 0; hop < links_ahead; ++hop) stored[hop] = links.stored(site, hop);
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int hop = 0; hop < 8; ++hop) {
      if (const int next = hop + links_ahead; next < 8) stored[next] = links.stored(site, next);
      if (prefetches && hop == 7 && fused != Fused::nothing) term.prefetch(site);
      const auto link = link_from(stored[hop], around, hop);
      PLAQOS_UNROLL_ON_CPU_TOO
      for (int s = 0; s < Batch; ++s) {
        add_projected(sums[s], a, link * projected_neighbour(around, hop, first + s),
                      direction_of(hop), projector_sign(hop, forward_sign));
      }
    }
    Sums totals;
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int s = 0; s < Batch; ++s) totals[s] = {{sums[s][0], sums[s][1]}};
    return totals;
  }

  PLAQOS_INLINE HopHalf<Real> projected_neighbour(const Neighbourhood& around, int hop,
                                                  int column) const {
    const SpinorPlace<P> local = in.place(column, around.local_site<1>(hop));
    const int layer = around.ghost_layer(hop, 1);
    const bool may_be_ghost = may_read_ghost<Where>(hop, layer);
    return projected(local, may_be_ghost && layer >= 0,
                     may_be_ghost ? ghosts.first_record(around, hop, 0) : 0, hop, column);
  }

  /// A ghost is projected already. It is read as both halves of a spinor, of which the second
  /// counts for nothing.
  PLAQOS_INLINE HopHalf<Real> projected(const SpinorPlace<P>& local, bool is_ghost,
                                        int ghost_record, int hop, int column) const {
    const std::byte* const half = ghosts.data + 2 * column * ghosts.vector_stride;
    const SpinorPlace<P> place{
        {is_ghost ? half : local.halves[0], is_ghost ? half : local.halves[1]},
        is_ghost ? ghost_record : local.record};
    const Real sign = projector_sign(hop, forward_sign);
    return place.load_projected(direction_of(hop), is_ghost ? 0 : sign);
  }

  /// Something that multiplies a half spinor.
  PLAQOS_INLINE auto link_from(const Reals<Real, N>& stored, const Neighbourhood& around,
                               int hop) const {
    if constexpr (N == 8) {
      return LinkFactors<Real>(stored, links.determinant(around, hop),
                               is_forward(hop) ? Dagger::no : Dagger::yes);
    } else {
      return links.matrix(stored, around, hop);
    }
  }
};

/// Projects what the neighbouring ranks need.
template <Precision P>
struct PackWilsonFaces {
  GhostVectors<P, 2> outgoing;
  Spinors<P> in;
  const int* sent_sites;
  RealOf<P> forward_sign;

  PLAQOS_INLINE void operator()(int thread) const {
    // From the last to the first, which leaves in the cache what the hop reads first. The two x
    // faces take turns, since their sites adjoin in memory.
    const int turn = outgoing.layout.sites() - 1 - thread, x_sites = outgoing.layout.layer_sites[0];
    const int ghost_site = turn < 2 * x_sites ? turn / 2 + turn % 2 * x_sites : turn;
    const int site = sent_sites[ghost_site];
    if (site < 0) return;
    const int hop = outgoing.layout.face_of(ghost_site);
    for (int column = 0; column < outgoing.sources; ++column) {
      const auto h =
          project(in.load(column, site), direction_of(hop), projector_sign(hop, forward_sign));
      outgoing.store(column, ghost_site, 0, h.spins[0]);
      outgoing.store(column, ghost_site, 1, h.spins[1]);
    }
  }
};

/// Whether the order of a kernel visits a site for each `Batch` columns, or once for all of them.
enum class Visits { per_batch, one };

template <Precision P, int N, int Batch, Neighbours Where, Ending End = Ending::plain>
WilsonHop<P, N, Batch, Where, End> wilson_kernel(const WilsonDirac& dirac,
                                                 const WilsonHopCall& call, const Piece& piece,
                                                 Visits visits = Visits::per_batch) {
  using Real = RealOf<P>;
  const LatticeState& lattice = *call.in.lattice;
  const HopLinks& links = dirac.links();
  const SiteTerm& term = dirac.site_term();
  const int parity = parity_of(call.out.sites);
  const int columns = columns_of(sources_of(call.in, piece));
  const CacheUse use = cache_use_for(
      lattice.queue, links.records().bytes(P) + (term.clover ? term.clover->bytes(P) : 0));
  return {lattice.geometry,
          {lattice.geometry, piece, visits == Visits::one ? 1 : (columns + Batch - 1) / Batch},
          parity,
          columns,
          sources_of(call.out, piece),
          sources_of(call.in, piece),
          sources_of(call.y, piece),
          {piece.ghosts, columns, lattice.workspace<GhostZone>(1).layout()},
          {links, parity, use},
          {term, parity, call.dagger, use},
          call.fused,
          static_cast<Real>(forward_sign_for(call.dagger)),
          static_cast<Real>(call.a * links.scale(P)),
          static_cast<Real>(call.b),
          cache_use_for(lattice.queue,
                        std::size_t{1} * call.out.sources * call.out.records() * vector_bytes(P)),
          {call.sums, piece}};
}

/// Exchanges the ghosts of `call.in`, and has `compute` queue each piece.
template <Precision P>
void run_in_pieces(const WilsonHopCall& call, const ComputePiece& compute) {
  const GhostZone& zone = call.in.lattice->workspace<GhostZone>(1);
  const auto pack = [&](const Queue& queue, const Faces& faces) {
    const FieldSpan in = call.in.slice(faces.first_source, faces.sources);
    launch(queue, "plaqos::pack_wilson_faces", zone.layout().sites(),
           PackWilsonFaces<P>{{faces.outgoing, columns_of(in), zone.layout()},
                              in,
                              zone.sent_sites(parity_of(in.sites)),
                              static_cast<RealOf<P>>(forward_sign_for(call.dagger))});
  };
  zone.run({call.in.sources, call.in.components() / 2 * vector_bytes(P), pack, compute,
            sources_per_message, slab_order(call.in, 1)});
}

template <class Action>
void with_link_reals(const HopLinks& links, const Action& action) {
  const int reals = reals_of(links.format());
  if (reals == 8) return action.template operator()<8>();
  if (reals == 12) return action.template operator()<12>();
  action.template operator()<18>();
}

}  // namespace plaqos::detail
