#include <cmath>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/operators/staggered/detail/smearing_steps.hpp>
#include <plaqos/operators/staggered/smearing.hpp>

#include "staggered/hisq_levels.hpp"

namespace plaqos {

using namespace detail;

namespace {

/// The links may keep the room's T alive.
ImprovedLinks last_level(const StapleRoom& room, const MatrixField& links, ZeroLinks zero_links,
                         const PathWeights& weights, double naik_weight) {
  // With all directions at once, T is spent before any result is written.
  const auto result = [&](int first, const char* label) {
    return room.directions() == 4 ? room.t.slice(first, 4)
                                  : MatrixField::unfilled(links.lattice(), label);
  };
  const MatrixField fat = result(0, "fat links"), long_links = result(4, "long links");
  const MatrixHalo u(links);
  fatten(fat, u, weights, room);
  if (zero_links == ZeroLinks::some) mend_lepage_term(fat, u, links, weights.lepage);
  lengthen(long_links, links, naik_weight);
  return {GaugeField(fat), GaugeField(long_links)};
}

/// A copy, with no more memory than it needs.
ImprovedLinks compact(const ImprovedLinks& links) { return links; }

}  // namespace

LinkFormat detail::shortest_side_format(const MatrixExtremes& extremes) {
  const double error = extremes.su3_error();
  return error <= 1e-13 ? LinkFormat::reals12 : LinkFormat::reals18;
}

std::vector<ImprovedLinks> detail::hisq_links_for(const GaugeField& gauge,
                                                  const std::vector<double>& naik_epsilons) {
  const Lattice& lattice = gauge.lattice();
  for (const double epsilon : naik_epsilons)
    lattice.state().comm.require_shared("the Naik epsilon", {epsilon});
  const MatrixExtremes extremes = require_finite(gauge.links(), "the gauge links");
  const StapleRoom room = StapleRoom::make(lattice);
  const MatrixField unitary = MatrixField::unfilled(lattice, "projected links");
  fatten(unitary, MatrixHalo(gauge.links()), hisq_first_level, room,
         shortest_side_format(extremes));
  project_to_unitary(unitary, unitary);

  const PathWeights first = hisq_second_level(naik_epsilons.front());
  std::vector<ImprovedLinks> all;
  all.push_back(last_level(room, unitary, extremes.zero_links, first,
                           hisq_naik_weight(naik_epsilons.front())));
  for (const double epsilon : std::span(naik_epsilons).subspan(1)) {
    const MatrixField fat = MatrixField::unfilled(lattice, "fat links");
    const MatrixField long_links = MatrixField::unfilled(lattice, "long links");
    add_links(fat, all.front().fat_links.links(),
              hisq_second_level(epsilon).one_link - first.one_link, unitary);
    lengthen(long_links, unitary, hisq_naik_weight(epsilon));
    all.push_back({GaugeField(fat), GaugeField(long_links)});
  }
  return all;
}

ImprovedLinks hisq_links(const GaugeField& gauge, double naik_epsilon) {
  return gauge.lattice().state().comm.guard(
      [&] { return compact(hisq_links_for(gauge, {naik_epsilon}).front()); });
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
    const ImprovedLinks links = last_level(StapleRoom::make(gauge.lattice()), gauge.links(),
                                           extremes.zero_links, weights, weight(-1.0 / 24, 3));
    return compact(links);
  });
}

}  // namespace plaqos
