#include <cmath>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/operators/staggered/detail/smearing_steps.hpp>
#include <plaqos/operators/staggered/smearing.hpp>

namespace plaqos {

using namespace detail;

namespace {

ImprovedLinks last_level(const Smearer& smearer, const MatrixField& links, ZeroLinks zero_links,
                         const PathWeights& weights, double naik_weight) {
  const MatrixField fat(links.lattice(), "fat links");
  const MatrixField long_links(links.lattice(), "long links");
  const MatrixHalo u(links);
  smearer.fatten(fat, u, weights);
  if (zero_links == ZeroLinks::some) mend_lepage_term(fat, u, links, weights.lepage);
  lengthen(long_links, links, naik_weight);
  return {GaugeField(fat), GaugeField(long_links)};
}

}  // namespace

ImprovedLinks hisq_links(const GaugeField& gauge, double naik_epsilon) {
  return gauge.lattice().state().comm.guard([&] {
    gauge.lattice().state().comm.require_shared("the Naik epsilon", {naik_epsilon});
    const ZeroLinks zero_links = require_finite(gauge.links(), "the gauge links").zero_links;
    const Smearer smearer(gauge.lattice());
    const MatrixField unitary(gauge.lattice(), "projected links");
    smearer.fatten(unitary, MatrixHalo(gauge.links()), hisq_first_level);
    project_to_unitary(unitary, unitary);
    return last_level(smearer, unitary, zero_links, hisq_second_level(naik_epsilon),
                      hisq_naik_weight(naik_epsilon));
  });
}

ImprovedLinks asqtad_links(const GaugeField& gauge, double tadpole) {
  return gauge.lattice().state().comm.guard([&] {
    gauge.lattice().state().comm.require_shared("the tadpole factor", {tadpole});
    require(tadpole > 0, "the tadpole factor must be positive, not ", tadpole);
    // The Lepage term cancels U U† against 1. Links that were once single precision still pass.
    const MatrixExtremes extremes = require_finite(gauge.links(), "the gauge links");
    require(extremes.unitarity_error < 1e-5,
            "asqtad smearing needs unitary links, but |U U† - 1| reaches ",
            extremes.unitarity_error);

    // A path of n links is divided by u0^(n - 1).
    const auto weight = [&](double bare, int links) { return bare / std::pow(tadpole, links - 1); };
    const PathWeights weights{5.0 / 8, weight(1.0 / 16, 3), weight(1.0 / 64, 5),
                              weight(1.0 / 384, 7), weight(-1.0 / 16, 5)};
    return last_level(Smearer(gauge.lattice()), gauge.links(), extremes.zero_links, weights,
                      weight(-1.0 / 24, 3));
  });
}

}  // namespace plaqos
