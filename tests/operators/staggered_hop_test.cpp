#include <gtest/gtest.h>

#include <chrono>
#include <numbers>
#include <plaqos/core/detail/backend.hpp>
#include <thread>

#include "oracle/staggered.hpp"
#include "support/support.hpp"

namespace plaqos::test {
namespace {

using enum LinkFormat;
using oracle::Box;
using oracle::combined;

// Fat links that are not unitary, and long links that are U(3) times a negative scale.
oracle::StaggeredLinks random_improved_links(const Box& box) {
  Values naik = oracle::random_su3(4 * box.volume(), 2);
  for (std::size_t i = 0; i < naik.size(); ++i) {
    const std::size_t link = i / 9;
    naik[i] *= std::polar(0.8 / 24, 0.7 * static_cast<double>(link));
  }
  return {oracle::random_numbers(36 * box.volume(), 1), naik};
}

ImprovedStaggered improved(const Lattice& lattice, const oracle::StaggeredLinks& links,
                           const StaggeredOptions& options) {
  return {{to_gauge(lattice, links.fat), to_gauge(lattice, links.naik)}, options};
}

// Into an output full of NaN, so that a skipped site shows.
Values hopped(const StaggeredOperator& dirac, const Values& v,
              Precision precision = Precision::float64) {
  const int sources = static_cast<int>(v.size() / (3 * dirac.lattice().volume()));
  const FieldShape shape{.sources = sources, .precision = precision};
  FermionField out = to_field(dirac.lattice(), Values(v.size(), std::nan("")), shape);
  dirac.hop(out, to_field(dirac.lattice(), v, shape));
  return gather(out);
}

void expect_oracle(const StaggeredOperator& dirac, const oracle::StaggeredLinks& links,
                   const BoundaryPhases& boundary, int sources = 1) {
  const Box box{dirac.lattice().extents()};
  const Values v = oracle::random_numbers(3 * box.volume() * sources, 3);
  const Values expected = oracle::staggered_hop(box, links, boundary, v);
  for (const Precision precision : all_precisions) {
    EXPECT_LT(difference(hopped(dirac, v, precision), expected), rounding(precision))
        << "precision " << static_cast<int>(precision) << ", format "
        << static_cast<int>(dirac.link_format()) << ", sources " << sources;
  }
}

TEST(StaggeredHop, OneLinkMatchesOracleInEveryFormat) {
  const Lattice lattice = make_lattice();
  const Values links = oracle::random_su3(4 * lattice.volume(), 1);
  for (const LinkFormat format : {reals18, reals12, reals8}) {
    for (const BoundaryPhases& boundary : {antiperiodic_time, twisted_boundary}) {
      const Staggered dirac(to_gauge(lattice, links),
                            {.boundary = boundary, .link_format = format});
      EXPECT_EQ(dirac.link_format(), format);
      expect_oracle(dirac, {links, {}}, boundary);
    }
  }
}

TEST(StaggeredHop, ImprovedMatchesOracleInEveryFormat) {
  const Lattice lattice = make_lattice();
  const auto links = random_improved_links({lattice.extents()});
  for (const LinkFormat format : {reals18, reals13, reals9}) {
    for (const BoundaryPhases& boundary : {antiperiodic_time, twisted_boundary}) {
      const auto dirac = improved(lattice, links, {.boundary = boundary, .link_format = format});
      EXPECT_EQ(dirac.link_format(), format);
      expect_oracle(dirac, links, boundary);
    }
  }
}

TEST(StaggeredHop, AnyNumberOfSources) {
  const Lattice lattice = make_lattice();
  const auto links = random_improved_links({lattice.extents()});
  const Values thin = oracle::random_su3(4 * lattice.volume(), 1);
  for (const int sources : {3, 4, 5, 10, 14}) {
    expect_oracle(improved(lattice, links, {.link_format = reals9}), links, antiperiodic_time,
                  sources);
    expect_oracle(Staggered(to_gauge(lattice, thin), {}), {thin, {}}, antiperiodic_time, sources);
  }
}

TEST(StaggeredHop, ShortAndUnequalExtents) {
  for (const Coordinates& extents : {Coordinates{2, 2, 2, 2}, {6, 10, 4, 14}, {12, 8, 2, 2}}) {
    const Lattice lattice = make_lattice(extents);
    const auto links = random_improved_links({lattice.extents()});
    expect_oracle(improved(lattice, links, {.boundary = twisted_boundary}), links,
                  twisted_boundary);
  }
}

TEST(StaggeredHopAlone, EverySetOfHaloDirections) {
  const Box box{{4, 6, 2, 8}};
  const auto links = random_improved_links(box);
  for (int set = 1; set < 16; ++set) {
    const Lattice lattice = lattice_with_halos(box.extents, set);
    expect_oracle(improved(lattice, links, {.boundary = twisted_boundary}), links,
                  twisted_boundary);
  }
}

TEST(StaggeredHopAlone, SlabsOfZVisitEverySite) {
  // Large enough that twelve sources overflow the cache of a CPU or a GPU.
  const Lattice lattice({16, 16, 32, 2});
  const Values links = gather(random_gauge(lattice, 1, 1));
  const oracle::StaggeredLinks both{links, links};
  const Values v = oracle::random_numbers(36 * lattice.volume(), 3);
  EXPECT_LT(difference(hopped(improved(lattice, both, {}), v),
                       oracle::staggered_hop({lattice.extents()}, both, antiperiodic_time, v)),
            1e-13);
}

TEST(StaggeredHop, DaggerAxpyFullAndSchurForms) {
  const Lattice lattice = make_lattice();
  const Box box{lattice.extents()};
  const auto links = random_improved_links(box);
  const auto d = [&](const Values& v) {
    return oracle::staggered_hop(box, links, antiperiodic_time, v);
  };
  const Values v = oracle::random_numbers(3 * box.volume(), 4);
  const Values w = oracle::random_numbers(3 * box.volume(), 5);
  const auto dirac = improved(lattice, links, {.mass = 0.3});

  FermionField out(lattice);
  dirac.apply(out, to_field(lattice, v));
  EXPECT_LT(difference(gather(out), combined(0.6, v, 1, d(v))), 1e-13);
  dirac.apply(out, to_field(lattice, v), Dagger::yes);
  EXPECT_LT(difference(gather(out), combined(0.6, v, -1, d(v))), 1e-13);

  for (const int parity : {0, 1}) {
    const FieldShape here{.sites = parity == 0 ? Sites::even : Sites::odd};
    const FieldShape there{.sites = parity == 0 ? Sites::odd : Sites::even};
    FermionField y = to_field(lattice, w, here);
    dirac.hop_axpy(y, 0.7, to_field(lattice, v, there), y, Dagger::yes);
    EXPECT_LT(difference(gather(y), on_parity(box, combined(-0.7, d(v), 1, w), parity)), 1e-13);
    for (const double mass : {0.3, 0.0}) {
      dirac.with_mass(mass).apply_schur(y, to_field(lattice, v, here));
      const Values expected = combined(4 * mass * mass, v, -1, d(d(v)));
      EXPECT_LT(difference(gather(y), on_parity(box, expected, parity)), 1e-13);
    }
  }
}

void expect_schur(const StaggeredOperator& dirac, const oracle::StaggeredLinks& links,
                  int sources) {
  const Box box{dirac.lattice().extents()};
  const auto d = [&](const Values& v) {
    return oracle::staggered_hop(box, links, antiperiodic_time, v);
  };
  const Values v = on_parity(box, oracle::random_numbers(3 * box.volume() * sources, 4), 0);
  const Values expected = combined(0, v, -1, d(d(v)));
  for (const Precision precision : all_precisions) {
    const FieldShape shape{.sources = sources, .sites = Sites::even, .precision = precision};
    FermionField out(dirac.lattice(), shape);
    dirac.apply_schur(out, to_field(dirac.lattice(), v, shape));
    EXPECT_LT(difference(gather(out), expected), 2 * rounding(precision)) << sources;
  }
}

TEST(StaggeredHopAlone, SchurFormOnInnerAndOuterRows) {
  const Box box{{8, 4, 2, 12}};
  const auto links = random_improved_links(box);
  const Values thin = oracle::random_su3(4 * box.volume(), 1);
  for (const int set : {1, 9}) {
    const Lattice lattice = lattice_with_halos(box.extents, set);
    for (const int sources : {1, 8}) {
      expect_schur(improved(lattice, links, {}), links, sources);
      expect_schur(Staggered(to_gauge(lattice, thin), {}), {thin, {}}, sources);
    }
  }
}

TEST(StaggeredHop, IsAntiHermitian) {
  const Lattice lattice = make_lattice();
  const Hisq dirac(random_gauge(lattice, 1, 0.5),
                   {.naik_epsilon = -0.2, .boundary = twisted_boundary});
  const FermionField v = random_field(lattice, 2), w = random_field(lattice, 3);
  FermionField dv(lattice), dw(lattice);
  dirac.hop(dv, v);
  dirac.hop(dw, w);
  EXPECT_GT(std::abs(dot(w, dv)[0]), 1);
  EXPECT_LT(std::abs(dot(w, dv)[0] + dot(dw, v)[0]), 1e-11);
}

TEST(StaggeredHop, HisqIsGaugeCovariant) {
  const Lattice lattice = make_lattice();
  const Box box{lattice.extents()};
  const Values links = gather(random_gauge(lattice, 1, 0.4));
  const Values g = oracle::random_su3(box.volume(), 2);
  const Values v = oracle::random_numbers(3 * box.volume(), 3);
  const Hisq plain(to_gauge(lattice, links), {});
  const Hisq rotated(to_gauge(lattice, rotated_links(box, g, links)), {});
  EXPECT_LT(difference(hopped(rotated, rotated_field(box, g, v)),
                       rotated_field(box, g, hopped(plain, v))),
            1e-12);
}

TEST(StaggeredHop, FreeSpectrum) {
  const Lattice lattice = make_lattice({6, 4, 8, 6});
  const Box box{lattice.extents()};
  const double epsilon = -0.2, mass = 0.1;
  const std::array<double, 4> turns{1, 1, 3, 1.5};  // a half turn more in antiperiodic time
  Values wave(3 * box.volume());
  double one_link = 4 * mass * mass, hisq = one_link;
  std::array<double, 4> p{};
  for (int mu = 0; mu < 4; ++mu) {
    p[mu] = 2 * std::numbers::pi * turns[mu] / box.extents[mu];
    one_link += 4 * std::pow(std::sin(p[mu]), 2);
    hisq +=
        4 *
        std::pow((9 + epsilon) / 8 * std::sin(p[mu]) - (1 + epsilon) / 24 * std::sin(3 * p[mu]), 2);
  }
  for (int site = 0; site < box.volume(); ++site) {
    const Coordinates x = box.coordinates(site);
    wave[3 * site + 1] = std::polar(1.0, p[0] * x[0] + p[1] * x[1] + p[2] * x[2] + p[3] * x[3]);
  }
  const auto expect_eigenvalue = [&](const DiracOperator& dirac, double eigenvalue) {
    FermionField m(lattice), normal(lattice);
    dirac.apply(m, to_field(lattice, wave));
    dirac.apply(normal, m, Dagger::yes);
    EXPECT_LT(difference(gather(normal), combined(eigenvalue, wave, 0, wave)), 1e-13);
  };
  expect_eigenvalue(Staggered(GaugeField(lattice), {.mass = mass}), one_link);
  expect_eigenvalue(Hisq(GaugeField(lattice), {.mass = mass, .naik_epsilon = epsilon}), hisq);
}

TEST(StaggeredHop, FormatsThatCannotHoldTheLinksAreAvoidedOrRefused) {
  const Lattice lattice = make_lattice();
  const Box box{lattice.extents()};
  Values links = oracle::random_su3(4 * box.volume(), 1);
  const bool compresses = detail::tuning().links == automatic;
  EXPECT_EQ(Staggered(to_gauge(lattice, links), {}).link_format(), compresses ? reals8 : reals18);
  EXPECT_EQ(Hisq(to_gauge(lattice, links), {.naik_epsilon = -0.2}).link_format(),
            compresses ? reals9 : reals18);
  EXPECT_ERROR(Hisq(to_gauge(lattice, links), {.link_format = reals12}), "9, 13, 18");
  EXPECT_ERROR(Staggered(to_gauge(lattice, links), {.link_format = reals13}), "8, 12, 18");

  links.back() += 1e-9;  // one number, on the last rank
  const GaugeField gauge = to_gauge(lattice, links);
  EXPECT_EQ(Staggered(gauge, {}).link_format(), reals18);
  expect_oracle(Staggered(gauge, {}), {links, {}}, antiperiodic_time);
  EXPECT_ERROR(Staggered(gauge, {.link_format = reals12}), "cannot hold");
  EXPECT_ERROR(Staggered(gauge, {.link_format = reals8}), "cannot hold");
  EXPECT_ERROR(ImprovedStaggered({gauge, gauge}, {.link_format = reals9}), "cannot hold");

  const oracle::StaggeredLinks no_naik{links, Values(links.size())};
  expect_oracle(improved(lattice, no_naik, {}), no_naik, antiperiodic_time);
}

TEST(StaggeredHop, OperatorKeepsItsOwnLinks) {
  const Lattice lattice = make_lattice();
  const Values before = oracle::random_su3(4 * lattice.volume(), 1);
  const Values after = oracle::random_su3(4 * lattice.volume(), 2);
  GaugeField gauge = to_gauge(lattice, before);
  const Staggered old_operator(gauge, {});
  gauge.import_sites(local_part(lattice, after));
  expect_oracle(Staggered(gauge, {}), {after, {}}, antiperiodic_time);
  expect_oracle(old_operator, {before, {}}, antiperiodic_time);
}

TEST(StaggeredHop, HisqKeepsItsOwnLinksWhateverIsBuiltLater) {
  const Lattice lattice = make_lattice({2, 2, 2, 4});
  const GaugeField before = random_gauge(lattice, 1, 0.5);
  const Values v = oracle::random_numbers(3 * lattice.volume(), 3);
  GaugeField gauge = before;
  const Hisq old_operator(gauge, {});
  const Hisq other_epsilon(gauge, {.naik_epsilon = -0.2});
  gauge.import_sites(random_gauge(lattice, 2, 0.5).export_sites());
  for (const Precision precision : all_precisions) {
    const Values expected = hopped(Hisq(before, {}), v, precision);
    EXPECT_GT(difference(hopped(Hisq(gauge, {}), v, precision), expected), 0.1);
    EXPECT_GT(difference(hopped(other_epsilon, v, precision), expected), 1e-3);
    EXPECT_EQ(difference(hopped(old_operator, v, precision), expected), 0);
  }
}

TEST(StaggeredHop, AnotherMassKeepsTheClassAndMatchesAFreshOperator) {
  const GaugeField gauge = random_gauge(make_lattice({2, 2, 2, 4}), 1, 0.5);
  const FermionField in = random_field(gauge.lattice(), 2);
  const auto applied = [&](const DiracOperator& dirac) {
    FermionField out = in;
    dirac.apply(out, in);
    return gather(out);
  };
  const auto check = [&]<class Operator>(Operator dirac, const Operator& heavier) {
    const Values before = applied(dirac);
    dirac = dirac.with_mass(heavier.mass());
    EXPECT_EQ(applied(dirac), applied(heavier));
    EXPECT_NE(applied(dirac), before);
    EXPECT_EQ(applied(dirac.with_mass(0)), before);
  };
  check(Staggered(gauge, {}), Staggered(gauge, {.mass = 0.3}));
  check(Hisq(gauge, {}), Hisq(gauge, {.mass = 0.3}));
  const ImprovedLinks links = asqtad_links(gauge);
  check(ImprovedStaggered(links, {}), ImprovedStaggered(links, {.mass = 0.3}));
}

TEST(StaggeredHop, LongLinksWithANaikEpsilonSurviveCompression) {
  const ImprovedLinks links = hisq_links(random_gauge(make_lattice({2, 2, 2, 4}), 1, 0.5), -0.2);
  for (const LinkFormat format : {reals13, reals9}) {
    expect_oracle(ImprovedStaggered(links, {.link_format = format}),
                  {gather(links.fat_links), gather(links.long_links)}, antiperiodic_time);
  }
}

TEST(StaggeredHop, UnitDiagonalAndPermutationLinksSurviveCompression) {
  const Lattice lattice = make_lattice({2, 2, 2, 4});
  const oracle::Number i(0, 1);
  const std::array<Values, 5> matrices{{{1, 0, 0, 0, 1, 0, 0, 0, 1},
                                        {-1, 0, 0, 0, -1, 0, 0, 0, 1},
                                        {i, 0, 0, 0, i, 0, 0, 0, -1},
                                        {0, 1, 0, 0, 0, 1, 1, 0, 0},
                                        {0, 0, 1, 0, -1, 0, 1, 0, 0}}};
  Values links;
  for (int k = 0; k < 4 * lattice.volume(); ++k) {
    links.insert(links.end(), matrices[k % 5].begin(), matrices[k % 5].end());
  }
  for (const LinkFormat format : {reals12, reals8}) {
    expect_oracle(Staggered(to_gauge(lattice, links), {.link_format = format}), {links, {}},
                  antiperiodic_time);
  }
  for (const LinkFormat format : {reals13, reals9}) {
    expect_oracle(improved(lattice, {links, links}, {.link_format = format}), {links, links},
                  antiperiodic_time);
  }
}

TEST(StaggeredHop, AlternatingOperatorsWithOneRankDelayed) {
  const Lattice lattice = make_lattice({2, 2, 2, 4});
  const GaugeField gauge = random_gauge(lattice, 1, 0.5);
  const std::array<StaggeredOperator, 2> operators{Staggered(gauge, {}), Hisq(gauge, {})};
  std::vector<FermionField> in, first;
  for (int k = 0; k < 6; ++k) {
    in.push_back(random_field(lattice, k, {.precision = all_precisions[k % 3]}));
    first.push_back(in[k]);
    operators[k % 2].hop(first[k], in[k]);
  }
  // Each result is added to a running sum, with no collective call between the hops to align ranks.
  std::vector<FermionField> sums = first, expected = first;
  for (int i = 0; i < 1002; ++i) {
    if (rank() == ranks() - 1 && i % 50 == 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    operators[i % 2].hop_axpy(sums[i % 6], 1, in[i % 6], sums[i % 6]);
  }
  for (int k = 0; k < 6; ++k) {
    for (int i = 0; i < 1002 / 6; ++i)
      operators[k % 2].hop_axpy(expected[k], 1, in[k], expected[k]);
    EXPECT_EQ(difference(gather(sums[k]), gather(expected[k])), 0);
  }
}

TEST(StaggeredHop, WrongUseIsNamed) {
  const Lattice lattice = make_lattice();
  const GaugeField gauge(lattice);
  const Staggered dirac(gauge, {});
  FermionField all(lattice), even(lattice, {.sites = Sites::even});
  EXPECT_ERROR(dirac.hop(all, all), "cannot be its input");
  EXPECT_ERROR(dirac.hop(even, FermionField(even)), "must cover odd sites");
  EXPECT_ERROR(dirac.apply(all, even), "must cover all sites");
  EXPECT_ERROR(dirac.apply_schur(even, all), "single parity");
  EXPECT_ERROR(dirac.hop(all, FermionField(make_lattice({8, 4, 2, 2}))), "different lattices");
  EXPECT_ERROR(dirac.hop(all, FermionField(lattice, {.sources = 2})), "1 and 2 sources");
  EXPECT_ERROR(dirac.hop(all, FermionField(lattice, {.kind = FermionKind::wilson})),
               "another kind");
  EXPECT_ERROR(dirac.hop(all, FermionField(lattice, {.precision = Precision::float32})),
               "precision");
  EXPECT_ERROR(Staggered(gauge, {.mass = rank() == 0 ? std::nan("") : 0.1}), "mass must be finite");
  EXPECT_ERROR(Staggered(gauge, {.boundary = {1.0, 1.0, 0.5, 1.0}}), "in z must have modulus 1");

  Values links = oracle::unit_links({lattice.extents()});
  links.back() = std::nan("");
  EXPECT_ERROR(Staggered(to_gauge(lattice, links), {}), "NaN");
  EXPECT_ERROR(Hisq(to_gauge(lattice, links), {}), "NaN");
}

}  // namespace
}  // namespace plaqos::test
