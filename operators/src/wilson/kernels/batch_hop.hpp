#pragma once

#include <plaqos/fields/detail/site_values.hpp>

#include "hop.hpp"

namespace plaqos::detail {

/// A WilsonHopCall on single flavours, with links of 8 reals. A team takes one run of sites. It
/// decodes their links and factorises their clover blocks once, and then gives each source a warp.
template <Precision P, Neighbours Where, Ending End>
struct BatchWilsonHop {
  static_assert(P != Precision::float64);

  /// As measured: 16 bits gain by starting with the slice that is not yet in the cache.
  static constexpr int first_hop = P == Precision::fixed16 ? 6 : 0;
  static constexpr int most_sources =
      Where == Neighbours::local ? batch_sources : sources_per_message;
  static constexpr int threads = most_sources * site_padding;
  static constexpr int chiralities = 2, hops = 8;

  struct alignas(16) Step {
    int site;       ///< negative past the end
    int neighbour;  ///< its record in `in`, or the complement of that among the ghosts
    ColourMatrix<float> link;
  };

  /// N values at each site of the run.
  template <class T, int N>
  struct alignas(16) RunValues {
    std::array<std::byte, N * site_padding * sizeof(T)> bytes;

    PLAQOS_INLINE TiledValue<T> at(int k, int lane) {
      return {bytes.data(), k * site_padding + lane};
    }
  };

  struct Shared {
    RunValues<Step, hops> steps;
    RunValues<TriangularFactors<float>, chiralities> factors;
  };

  WilsonHop<P, 8, 1, Where, End> hop;

  PLAQOS_INLINE void operator()(const Team& team) const {
    const int first_place = team.league_rank() * site_padding;
    with_team_memory<Shared>([&](Shared& shared) {
      one_item_each(team, std::min(chiralities + hops, int{most_sources}) * site_padding,
                    [&](unsigned item) {
                      prepare(shared, item / site_padding, first_place, item % site_padding);
                    });
      team.team_barrier();
      one_item_each(team, hop.columns * site_padding, [&](unsigned item) {
        apply(shared, item / site_padding, first_place, item % site_padding);
      });
    });
  }

  /// The first warps take a block each, and the others share the links.
  PLAQOS_INLINE void prepare(Shared& shared, int warp, int first_place, int lane) const {
    constexpr int link_warps = std::min(hops, most_sources - chiralities);
    static_assert(hops % link_warps == 0);
    const int site = hop.order.task(first_place + lane).site;
    if (const int first = warp - chiralities; first >= 0) {
      PLAQOS_UNROLL
      for (int k = 0; k < hops; k += link_warps)
        shared.steps.at(first + k, lane).store(step_from(site, first + k));
    } else if (site >= 0 && hop.divides() && hop.term.clover.data != nullptr) {
      shared.factors.at(warp, lane).store(hop.term.triangular_factors(site, warp));
    }
  }

  PLAQOS_INLINE Step step_from(int site, unsigned wanted) const {
    const int from = std::max(site, 0);
    // With the remainder, the compiler sees that a link starts a word.
    const auto reals = hop.links.stored(from, wanted % hops);
    const Neighbourhood around{hop.geometry, hop.geometry.coordinates(hop.parity, from)};
    Complex<float> determinant{};
    int neighbour = 0;
    // The loop makes the direction a constant, which keeps the coordinates in registers.
    PLAQOS_UNROLL
    for (unsigned k = 0; k < hops; ++k) {
      if (k != wanted) continue;
      determinant = hop.links.determinant(around, k);
      neighbour = hop.in.place(0, around.local_site<1>(k)).record;
      if (Where != Neighbours::local && around.ghost_layer(k, 1) >= 0)
        neighbour = ~hop.ghosts.first_record(around, k, 0);
    }
    return {site, neighbour, expand_link<8>(reals, determinant)};
  }

  PLAQOS_INLINE void apply(Shared& shared, int column, int first_place, int lane) const {
    Columns<float, 1> sum{};
    int site = 0;
    PLAQOS_UNROLL
    for (int turn = 0; turn < hops; ++turn) {
      const int k = (first_hop + turn) % hops;
      const Step step = shared.steps.at(k, lane).load();
      site = step.site;
      const float sign = projector_sign(k, hop.forward_sign);
      const SpinorPlace<P> local{hop.in.place(column, 0).halves, step.neighbour};
      const bool is_ghost = Where != Neighbours::local && step.neighbour < 0;
      const HalfSpinor<float> h = hop.projected(local, is_ghost, ~step.neighbour, k, column);
      add_projected(sum[0], hop.a, (is_forward(k) ? step.link : adjoint(step.link)) * h,
                    direction_of(k), sign);
    }
    if (site < 0) return;
    const auto divide = [&](Columns<float, 1>& v) {
      if (hop.term.clover.data == nullptr) return hop.term.divide_without_clover(v);
      PLAQOS_UNROLL
      for (int chirality = 0; chirality < chiralities; ++chirality) {
        v[0][chirality] = shared.factors.at(chirality, lane).load().solve(v[0][chirality]);
      }
    };
    hop.template finish<Registers::scarce>({site, column, first_place + lane}, sum, divide);
  }
};

}  // namespace plaqos::detail
