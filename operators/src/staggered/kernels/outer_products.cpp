#include <plaqos/fields/detail/site_threads.hpp>
#include <plaqos/fields/field.hpp>
#include <plaqos/operators/detail/stencil.hpp>

#include "staggered/force_steps.hpp"

namespace plaqos::detail {
namespace {

/// The two parities travel together, as the two components of a ghost site.
using Ghosts = GhostVectors<Precision::float64, 2>;

struct PackBothParities {
  Ghosts outgoing;
  AnyVectors<double> vectors;
  std::array<const int*, 2> sent_sites;
  int first_odd_record;

  PLAQOS_INLINE void operator()(int ghost_site) const {
    PLAQOS_UNROLL
    for (int parity = 0; parity < 2; ++parity) {
      const int site = sent_sites[parity][ghost_site];
      if (site < 0) continue;
      for (int source = 0; source < outgoing.sources; ++source) {
        outgoing.store(source, ghost_site, parity,
                       vectors.load(source, parity * first_odd_record + site));
      }
    }
  }
};

template <class Real, int Reach>
struct SumOuterProducts {
  Matrices<Real> bar;
  Output output;
  AnyVectors<double> vectors;
  Ghosts ghosts;
  int sources;
  std::array<double, batch_sources> weights;
  std::array<Complex<double>, 4> boundary;

  PLAQOS_INLINE void operator()(const Site& x, int link) const {
    PLAQOS_UNROLL
    for (int mu = 0; mu < 4; ++mu) {
      if (mu == link) sum_on_link(x, mu);
    }
  }

  /// `mu` indexes arrays, so on a GPU it must be a constant after unrolling.
  PLAQOS_INLINE void sum_on_link(const Site& site, int mu) const {
    const Geometry& geometry = site.geometry();
    const Coordinates& x = site.local();
    const Neighbourhood around{geometry, x};
    const int parity = geometry.parity(x);
    const int here = geometry.even_odd_index(x);
    const int layer = around.ghost_layer(2 * mu, Reach);
    const int there = layer >= 0 ? ghosts.layout.site(2 * mu, layer, geometry.face_index(x, mu))
                                 : (1 - parity) * geometry.padded_half_volume() +
                                       around.local_site<Reach>(2 * mu);

    ColourMatrix<double> sum{};
    for (int s = 0; s < sources; ++s) {
      const ColourVector<double> start = weights[s] * vectors.load(s, here);
      const ColourVector<double> end =
          conj(layer >= 0 ? ghosts.load(s, there, 1 - parity) : vectors.load(s, there));
      PLAQOS_UNROLL
      for (int row = 0; row < 3; ++row) sum[row] = multiply_add(start[row], end, sum[row]);
    }

    // The action sees a link from its even end, and D is anti-Hermitian: hence the parity's sign.
    const Coordinates global = geometry.to_global(x);
    Complex<double> phase{1.0 * (1 - 2 * parity) * staggered_sign(global, mu), 0};
    const int crossings = (global[mu] + Reach) / geometry.global_extent[mu];
    for (int k = 0; k < crossings; ++k) phase = phase * conj(boundary[mu]);
    ColourMatrix<Real> result = cast<Real>(phase * sum);
    if (output == Output::add) result = result + bar(site, mu);
    bar.store(site, mu, result);
  }
};

}  // namespace

void sum_outer_products(std::span<const OuterProductSum> sums, Output output,
                        const FieldSpan& vectors, const BoundaryPhases& boundary) {
  const Geometry& geometry = vectors.lattice->geometry;
  const GhostZone& zone = vectors.lattice->workspace<GhostZone>(3);
  std::array<Complex<double>, 4> phases{};
  for (int mu = 0; mu < 4; ++mu) phases[mu] = cast<double>(boundary[mu]);

  const auto pack = [&](const Queue& queue, const Faces& faces) {
    launch(queue, "plaqos::pack_force_vectors", zone.layout().sites(),
           PackBothParities{{faces.outgoing, vectors.sources, zone.layout()},
                            vectors,
                            {zone.sent_sites(0), zone.sent_sites(1)},
                            vectors.slots});
  };
  const auto compute = [&](const Queue& queue, const Piece& piece) {
    const Ghosts ghosts{piece.ghosts, vectors.sources, zone.layout()};
    for (const OuterProductSum& sum : sums) {
      const auto run = [&]<class Real, int Reach>() {
        using Links = EachPart<4, Split::maybe, SumOuterProducts<Real, Reach>>;
        launch<128, 3>(
            queue, "plaqos::outer_products", Links::threads(geometry),
            Links{geometry,
                  {sum.bar, output, vectors, ghosts, vectors.sources, sum.weights, phases},
                  piece.rows});
      };
      with_real(sum.bar.precision(), [&]<class Real>() {
        if (sum.reach == 1) return run.template operator()<Real, 1>();
        run.template operator()<Real, 3>();
      });
    }
  };
  zone.run({vectors.sources, 2 * vector_bytes(Precision::float64), pack, compute});
}

}  // namespace plaqos::detail
