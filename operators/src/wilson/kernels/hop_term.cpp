#include "hop.hpp"

namespace plaqos::detail {
namespace {

constexpr Precision single = Precision::float32;

/// One of the eight terms of a hop, on the sites from which it leaves a block of this width.
template <int N>
struct HopTerm {
  WilsonHop<single, N, 1, Neighbours::any> whole;
  int wanted, width;

  PLAQOS_INLINE void operator()(int thread) const {
    const int site = whole.order.task(thread).site;
    if (site < 0) return;
    const Neighbourhood around{whole.geometry, whole.geometry.coordinates(whole.parity, site)};
    PLAQOS_UNROLL
    for (int hop = 0; hop < 8; ++hop) {
      const int exit = is_forward(hop) ? width - 1 : 0;
      if (hop == wanted && around.x[direction_of(hop)] % width == exit) apply(around, site, hop);
    }
  }

  PLAQOS_INLINE void apply(const Neighbourhood& around, int site, int hop) const {
    const int mu = direction_of(hop);
    const float sign = projector_sign(hop, whole.forward_sign);
    const auto link = whole.link_from(whole.links.stored(site, hop), around, hop);
    for (int column = 0; column < whole.columns; ++column) {
      const HopHalf<float> h = whole.projected_neighbour(around, hop, column);
      HopSpinor<float> term{};
      add_projected(term, whole.a, link * h, mu, sign);
      whole.out.store(column, site, {{term[0], term[1]}});
    }
  }
};

}  // namespace

void WilsonDirac::hop_term(const FieldSpan& out, double a, const FieldSpan& in, int hop,
                           int width) const {
  const WilsonHopCall call{Fused::nothing, Dagger::no, out, a, in};
  const auto compute = [&](const Queue& queue, const Piece& piece) {
    with_link_reals(links(), [&]<int N>() {
      const auto whole =
          wilson_kernel<single, N, 1, Neighbours::any>(*this, call, piece, Visits::one);
      launch<128>(queue, "plaqos::wilson_hop_term", whole.order.threads(),
                  HopTerm<N>{whole, hop, width});
    });
  };
  if (in.lattice->geometry.has_halo[direction_of(hop)]) return run_in_pieces<single>(call, compute);
  compute(in.lattice->queue, {0, in.sources, {}});
}

}  // namespace plaqos::detail
