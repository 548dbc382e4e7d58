#include "hop.hpp"

namespace plaqos::detail {
namespace {

constexpr Precision single = Precision::float32;

/// One of the eight terms of a hop, on the sites from which it leaves a block of this width.
template <int N>
struct HopTerm {
  WilsonHop<single, N, 1, Terms::local> whole;
  int wanted, width;

  PLAQOS_INLINE void operator()(int site) const {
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
    const auto link = whole.link_at(around, site, hop);
    for (int column = 0; column < whole.columns; ++column) {
      const HopHalf<float> h =
          around.ghost_layer(hop, 1) >= 0
              ? whole.ghost_at(column, around.ghost_site(whole.ghosts.layout, hop, 0))
              : whole.in.load_projected(column, around.local_site<1>(hop), mu, sign);
      HopSpinor<float> term{};
      add_projected(term, whole.a, link * h, mu, sign);
      whole.out.store(column, site, {{term[0], term[1]}});
    }
  }
};

}  // namespace

void WilsonDirac::hop_term(const FieldSpan& out, double a, const FieldSpan& in, int hop,
                           int width) const {
  const LatticeState& lattice = *in.lattice;
  const WilsonHopCall call{Fused::nothing, Dagger::no, out, a, in};
  std::optional<FaceHalo> halo;
  if (lattice.geometry.has_halo[direction_of(hop)]) halo = exchange_spinors<single>(call);
  const auto ghosts =
      halo ? ghosts_of<single, 2>(*halo, columns_of(in)) : GhostVectors<single, 2>{};
  with_link_reals(links(), [&]<int N>() {
    const auto whole = wilson_kernel<single, N, 1, Terms::local>(*this, call, {in, 1, 1}, ghosts);
    launch<128>(lattice.queue, "plaqos::wilson_hop_term", lattice.geometry.half_volume(),
                HopTerm<N>{whole, hop, width});
  });
}

}  // namespace plaqos::detail
