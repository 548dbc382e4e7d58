#include <plaqos/comm/detail/face_halo.hpp>
#include <plaqos/operators/wilson/detail/spinor_access.hpp>

#include "coarse/coarse_kernels.hpp"
#include "quad.hpp"

namespace plaqos::detail {
namespace {

using SingleSpinors = Spinors<Precision::float32>;

/// The sites of one parity, and the sign that alternates along mu.
struct Slices {
  Geometry geometry;
  int parity, mu, sources;

  PLAQOS_INLINE float sign(int site) const {
    const Coordinates x = geometry.to_global(geometry.coordinates(parity, site));
    return x[mu] % 2 == 0 ? 1.0F : -1.0F;
  }
};

struct AlternateSlices {
  Slices slices;
  SingleSpinors out, x;

  PLAQOS_INLINE void operator()(int site) const {
    const float sign = slices.sign(site);
    for (int s = 0; s < slices.sources; ++s) out.store(s, site, sign * x.load(s, site));
  }
};

struct ExtractWilsonHop {
  Slices slices;
  SingleSpinors out, hopped, alternated;
  float gamma_sign;

  PLAQOS_INLINE void operator()(int site) const {
    const float sign = slices.sign(site);
    for (int s = 0; s < slices.sources; ++s) {
      const ChiralSpinor<float> along_mu = hopped.load(s, site) + -sign * alternated.load(s, site);
      // That is twice the two hops, 1 ± gamma_mu twice a projector, and M has -H/2.
      ChiralSpinor<float> term{};
      add_projected(term, -0.125F, project(along_mu, slices.mu, gamma_sign), slices.mu, gamma_sign);
      out.store(s, site, term);
    }
  }
};

struct StoreColumns {
  Single* site_terms;
  Single* hops;
  LevelNumbers columns;
  int hop;  ///< negative for the site terms
  int first_column;

  PLAQOS_INLINE void operator()(int i) const {
    const std::size_t n = columns.site_numbers;
    const std::size_t position = i / columns.site_numbers;
    for (int s = 0; s < columns.sources; ++s) {
      const std::size_t element = (first_column + s) * n + i % columns.site_numbers;
      const Single value = columns.of(s)[i];
      Single& term = site_terms[position * n * n + element];
      term = hop < 0 ? value : term - value;
      if (hop >= 0) hops[(8 * position + hop) * n * n + element] = value;
    }
  }
};

/// A team takes one matrix.
struct RoundCoarseLinks {
  Word* rounded;
  float* scales;
  const Quad* links;
  int quads;

  PLAQOS_INLINE void operator()(const Team& team, void* /*scratch*/) const {
    const std::size_t first = static_cast<std::size_t>(team.league_rank()) * quads;
    float largest = 0;
    for_each_item(team, quads, [&](int q) {
      for (const float real : links[first + q].reals) largest = std::max(largest, std::abs(real));
    });
    team.team_reduce(Kokkos::Max<float>(largest));
    if (team.team_rank() == 0) scales[team.league_rank()] = largest / fixed_max;
    const float inverse = largest > 1e-30F ? fixed_max / largest : 0;
    for_each_item(team, quads, [&](int q) {
      const Quad quad = links[first + q];
      Word word;
      PLAQOS_UNROLL
      for (int i = 0; i < 4; ++i) {
        word.bits[i] = to_fixed(inverse * quad[i].re) | to_fixed(inverse * quad[i].im) << 16;
      }
      rounded[first + q] = word;
    });
  }
};

}  // namespace

void alternate_slices(const FieldSpan& out, const FieldSpan& x, int mu) {
  const LatticeState& lattice = *x.lattice;
  for (const Sites p : {Sites::even, Sites::odd}) {
    launch(lattice.queue, "plaqos::alternate_slices", lattice.geometry.half_volume(),
           AlternateSlices{{lattice.geometry, parity_of(p), mu, x.sources}, out.on(p), x.on(p)});
  }
}

void extract_wilson_hop(const FieldSpan& out, const FieldSpan& hopped, const FieldSpan& alternated,
                        int hop) {
  const LatticeState& lattice = *out.lattice;
  for (const Sites p : {Sites::even, Sites::odd}) {
    launch(lattice.queue, "plaqos::extract_wilson_hop", lattice.geometry.half_volume(),
           ExtractWilsonHop{{lattice.geometry, parity_of(p), direction_of(hop), out.sources},
                            out.on(p),
                            hopped.on(p),
                            alternated.on(p),
                            is_forward(hop) ? -1.0F : 1.0F});
  }
}

void store_columns(const CoarseLinks& links, std::optional<int> hop, const FieldSpan& columns,
                   int first_column) {
  launch(links.shape.lattice->queue, "plaqos::store_coarse_columns", columns.numbers(),
         StoreColumns{links.site_terms.data<Single>(), links.hops.data<Single>(), columns,
                      hop.value_or(-1), first_column});
}

void round_to_16_bits(CoarseLinks& links) {
  const LatticeState& lattice = *links.shape.lattice;
  const int matrices = 8 * links.shape.positions();
  const int quads = links.shape.site_numbers() * links.shape.site_numbers() / 4;
  const Buffer rounded = lattice.allocate("16-bit coarse links", links.hops.bytes() / 2);
  links.scales = lattice.allocate("coarse link scales", matrices * sizeof(float));
  launch_teams(lattice.queue, "plaqos::round_coarse_links", {matrices, 128},
               RoundCoarseLinks{rounded.data<Word>(), links.scales.data<float>(),
                                links.hops.data<Quad>(), quads});
  links.hops = rounded;
  links.precision = Precision::fixed16;
}

}  // namespace plaqos::detail
