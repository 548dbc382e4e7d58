#include <gtest/gtest.h>

#include "oracle/staggered.hpp"
#include "support/wilson.hpp"

namespace plaqos::test {
namespace {

// The links and the sources come from seeds on the device. The host's result is that of the plain
// versions, which see a copy of them.
TEST(DeviceAlone, EachOperatorGivesTheHostsResultOnSeededInput) {
  const Lattice lattice = make_lattice({8, 4, 4, 6});
  const oracle::Box box{lattice.extents()};
  const GaugeField gauge = random_gauge(lattice, 1, 0.4);
  const Values links = gather(gauge);
  const auto compare = [&](const std::string& name, const DiracOperator& dirac,
                           const std::function<Values(const Values&)>& on_host) {
    const FermionField seeded = random_field(lattice, 2, {dirac.kind(), 3});
    const Values expected = on_host(gather(seeded));
    for (const Precision precision : all_precisions) {
      FermionField in(lattice, {dirac.kind(), 3, Sites::all, precision}), out = in;
      copy(in, seeded);
      dirac.apply(out, in);
      EXPECT_LT(difference(gather(out), expected), rounding(precision)) << name;
    }
  };
  const auto staggered = [&](const oracle::StaggeredLinks& paths) {
    return [&box, paths](const Values& v) {
      return oracle::combined(0.2, v, 1, oracle::staggered_hop(box, paths, antiperiodic_time, v));
    };
  };

  compare("one link", Staggered(gauge, {.mass = 0.1}), staggered({links, {}}));
  compare(
      "asqtad", ImprovedStaggered(asqtad_links(gauge), {.mass = 0.1}),
      staggered({oracle::fat_links(box, links, {5.0 / 8, 1.0 / 16, 1.0 / 64, 1.0 / 384, -1.0 / 16}),
                 oracle::naik_links(box, links, -1.0 / 24)}));
  compare("HISQ", Hisq(gauge, {.mass = 0.1, .naik_epsilon = -0.2}),
          staggered(oracle::hisq_links(box, links, -0.2)));
  for (const WilsonOptions& options : all_wilson_actions) {
    compare(name_of(options), Wilson(gauge, options),
            oracle::WilsonMatrix(box, links, parameters_of(options)));
  }
}

}  // namespace
}  // namespace plaqos::test
