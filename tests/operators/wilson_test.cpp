#include "support/wilson.hpp"

#include <gtest/gtest.h>

#include <chrono>
#include <numbers>
#include <plaqos/fields/detail/blas.hpp>
#include <thread>

namespace plaqos::test {
namespace {

using enum LinkFormat;
using oracle::Box;
using oracle::combined;
using oracle::WilsonMatrix;

constexpr Coordinates small{4, 2, 2, 6};
constexpr std::array both_inverses{CloverInverse::stored, CloverInverse::dynamic};

using Method = void (Wilson::*)(FermionField&, const FermionField&, Dagger) const;

Values random_spinors(const Wilson& dirac, int sources = 1) {
  return oracle::random_numbers(
      3 * components_of(dirac.kind()) * dirac.lattice().volume() * sources, 3);
}

// Into an output full of NaN, so that a skipped site shows.
Values applied(const Wilson& dirac, Method method, const Values& v, Dagger dagger = Dagger::no,
               Precision precision = Precision::float64, Sites sites = Sites::all) {
  const auto sources = v.size() / (3 * components_of(dirac.kind()) * dirac.lattice().volume());
  const FieldShape shape{dirac.kind(), static_cast<int>(sources), sites, precision};
  FermionField out = to_field(dirac.lattice(), Values(v.size(), std::nan("")), shape);
  (dirac.*method)(out, to_field(dirac.lattice(), v, shape), dagger);
  return gather(out);
}

void expect_in_every_precision(const Wilson& dirac, Method method, const Values& v,
                               const Values& expected, Dagger dagger = Dagger::no,
                               Sites sites = Sites::all) {
  for (const Precision precision : all_precisions) {
    EXPECT_LT(difference(applied(dirac, method, v, dagger, precision, sites), expected),
              rounding(precision))
        << name_of(dirac.options()) << ", precision " << static_cast<int>(precision) << ", dagger "
        << static_cast<int>(dagger) << ", format " << static_cast<int>(dirac.options().link_format);
  }
}

// M, and the asymmetric Schur form on even sites: between them, they use every kernel.
void expect_oracle(const Wilson& dirac, const Values& links, int sources = 1) {
  const Box box{dirac.lattice().extents()};
  const WilsonMatrix m(box, links, parameters_of(dirac.options()));
  const Values v = random_spinors(dirac, sources);
  expect_in_every_precision(dirac, &Wilson::apply, v, m(v));
  const Values schur = combined(1, m.site_term(v), -0.25, m.hop(m.site_inverse(m.hop(v))));
  expect_in_every_precision(dirac, &Wilson::apply_schur, v,
                            on_parity(box, schur, 0, m.components()), Dagger::no, Sites::even);
}

struct RandomLinks {
  explicit RandomLinks(const Lattice& on)
      : lattice(on),
        box{lattice.extents()},
        links(oracle::random_su3(4 * box.volume(), 1)),
        gauge(to_gauge(lattice, links)) {}

  Lattice lattice;
  Box box;
  Values links;
  GaugeField gauge;
};

TEST(Wilson, HopMatchesOracleInEveryFormat) {
  const auto [lattice, box, links, gauge] = RandomLinks(make_lattice());
  for (const BoundaryPhases& boundary : {antiperiodic_time, twisted_boundary}) {
    const WilsonOptions options{.boundary = boundary};
    const WilsonMatrix m(box, links, parameters_of(options));
    const Values v = oracle::random_numbers(12 * box.volume(), 3);
    const Values forward = m.hop(v), backward = m.adjoint().hop(v);
    for (const LinkFormat format : {reals18, reals12, reals8}) {
      const Wilson dirac(gauge, with(options, &WilsonOptions::link_format, format));
      EXPECT_EQ(dirac.options().link_format, format);
      expect_in_every_precision(dirac, &Wilson::hop, v, forward);
      expect_in_every_precision(dirac, &Wilson::hop, v, backward, Dagger::yes);
    }
  }
}

TEST(Wilson, SiteTermItsInverseAndItsLogarithmMatchOracle) {
  const auto [lattice, box, links, gauge] = RandomLinks(make_lattice(small));
  for (const WilsonOptions& options : all_wilson_actions) {
    const WilsonMatrix m(box, links, parameters_of(options));
    const WilsonMatrix adjoint = m.adjoint();
    for (const CloverInverse inverse : both_inverses) {
      const Wilson dirac(gauge, with(options, &WilsonOptions::clover_inverse, inverse));
      const Values v = random_spinors(dirac);
      expect_in_every_precision(dirac, &Wilson::apply_site_term, v, m.site_term(v));
      expect_in_every_precision(dirac, &Wilson::apply_site_inverse, v, m.site_inverse(v));
      EXPECT_LT(difference(applied(dirac, &Wilson::apply_site_inverse, v, Dagger::yes),
                           adjoint.site_inverse(v)),
                1e-13);
    }
    const Wilson dirac(gauge, options);
    const double even = m.log_determinant(0), odd = m.log_determinant(1);
    EXPECT_NEAR(dirac.site_trace_log(Sites::even), even, 1e-13 * even);
    EXPECT_NEAR(dirac.site_trace_log(Sites::odd), odd, 1e-13 * odd);
    EXPECT_NEAR(dirac.site_trace_log(), even + odd, 2e-13 * even);
  }
}

TEST(Wilson, EveryActionMatchesOracle) {
  const auto [lattice, box, links, gauge] = RandomLinks(make_lattice(small));
  for (WilsonOptions options : all_wilson_actions) {
    options.boundary = twisted_boundary;
    expect_oracle(Wilson(gauge, options), links);
  }
}

TEST(WilsonAlone, EverySchurFormOnEitherParity) {
  const auto [lattice, box, links, gauge] = RandomLinks(make_lattice(small));
  for (WilsonOptions options : all_wilson_actions) {
    const WilsonMatrix plain(box, links, parameters_of(options));
    const Values v = oracle::random_numbers(3 * plain.components() * box.volume() * 2, 3);
    for (const Dagger dagger : {Dagger::no, Dagger::yes}) {
      const WilsonMatrix m = dagger == Dagger::yes ? plain.adjoint() : plain;
      const auto asymmetric = [&](const Values& w) {
        return combined(1, m.site_term(w), -0.25, m.hop(m.site_inverse(m.hop(w))));
      };
      const Values symmetric =
          dagger == Dagger::yes ? asymmetric(m.site_inverse(v)) : m.site_inverse(asymmetric(v));
      for (const auto& [form, expected] :
           {std::pair{SchurForm::asymmetric, asymmetric(v)}, {SchurForm::symmetric, symmetric}}) {
        for (const CloverInverse inverse : both_inverses) {
          options.schur_form = form;
          options.clover_inverse = inverse;
          for (const int parity : {0, 1}) {
            expect_in_every_precision(Wilson(gauge, options), &Wilson::apply_schur, v,
                                      on_parity(box, expected, parity, m.components()), dagger,
                                      parity == 0 ? Sites::even : Sites::odd);
          }
        }
      }
    }
  }
}

TEST(Wilson, AnyNumberOfSources) {
  const auto [lattice, box, links, gauge] = RandomLinks(make_lattice({2, 2, 2, 4}));
  for (const int sources : {2, 3, 5, 13}) expect_oracle({gauge, twisted_clover}, links, sources);
  expect_oracle({gauge, doublet}, links, 3);
}

TEST(Wilson, ANanInOneSourceStaysThere) {
  const Wilson dirac(random_gauge(make_lattice({2, 2, 2, 4}), 1, 0.5), twisted_clover);
  const Values first = random_spinors(dirac);
  Values both = first;
  both.resize(2 * first.size(), std::nan(""));
  for (const Method method : {Method{&Wilson::apply}, &Wilson::apply_site_inverse}) {
    Values result = applied(dirac, method, both);
    result.resize(first.size());
    EXPECT_LT(difference(result, applied(dirac, method, first)), 1e-14);
  }
}

TEST(WilsonAlone, ManySourcesInEveryFormatWithAndWithoutHalos) {
  for (const bool halo : {false, true}) {
    const auto [lattice, box, links, gauge] =
        RandomLinks(Lattice({4, 2, 2, 4}, MPI_COMM_SELF, {.force_halo = {halo, halo, halo, halo}}));
    for (const LinkFormat format : {reals18, reals12, reals8}) {
      for (const WilsonOptions& options : {twisted_clover, doublet}) {
        for (const int sources : {1, 7, 12}) {
          expect_oracle({gauge, with(options, &WilsonOptions::link_format, format)}, links,
                        sources);
        }
      }
    }
    expect_oracle({gauge, twisted_clover}, links, 64);
  }
}

// A GPU has a kernel for nine to twelve sources. Its last team is not full here.
TEST(WilsonAlone, ABatchMatchesOracleInEveryAction) {
  const auto [lattice, box, links, gauge] = RandomLinks(make_lattice({6, 2, 2, 6}));
  for (WilsonOptions options : all_wilson_actions) {
    options.boundary = twisted_boundary;
    expect_oracle({gauge, options}, links, 9);

    options.schur_form = SchurForm::symmetric;
    const Wilson dirac(gauge, options);
    const WilsonMatrix m(box, links, parameters_of(options));
    const Values v = random_spinors(dirac, 12);
    for (const Dagger dagger : {Dagger::no, Dagger::yes}) {
      const WilsonMatrix k = dagger == Dagger::yes ? m.adjoint() : m;
      const Values hopped = dagger == Dagger::yes ? k.hop(k.site_inverse(k.hop(k.site_inverse(v))))
                                                  : k.site_inverse(k.hop(k.site_inverse(k.hop(v))));
      expect_in_every_precision(dirac, &Wilson::apply_schur, v,
                                on_parity(box, combined(1, v, -0.25, hopped), 1, m.components()),
                                dagger, Sites::odd);
    }
  }
}

TEST(WilsonAlone, ShortAndUnequalExtentsSkipNoSite) {
  for (const Coordinates& extents : {Coordinates{2, 2, 2, 2}, {6, 10, 4, 14}, {12, 8, 2, 2}}) {
    const auto [lattice, box, links, gauge] = RandomLinks(Lattice(extents));
    expect_oracle({gauge, with(twisted_clover, &WilsonOptions::boundary, twisted_boundary)}, links);
  }
}

TEST(WilsonAlone, EverySetOfHaloDirections) {
  for (int set = 1; set < 16; ++set) {
    const auto [lattice, box, links, gauge] = RandomLinks(lattice_with_halos({4, 6, 2, 4}, set));
    expect_oracle({gauge, with(twisted_clover, &WilsonOptions::boundary, twisted_boundary)}, links);
  }
}

TEST(WilsonAlone, ALargeBatchAgreesWithItsSourcesOneByOne) {
  // Large enough that the batch overflows the cache, and its sites are visited in another order.
  const Lattice lattice({16, 16, 32, 2});
  const Wilson dirac(random_gauge(lattice, 1, 0.3), twisted_clover);
  const FermionField all = random_field(lattice, 2, {dirac.kind(), 12, Sites::even});
  const FermionField first = random_field(lattice, 2, {dirac.kind(), 1, Sites::even});
  FermionField all_out(lattice, all.shape()), first_out(lattice, first.shape());
  dirac.apply_schur(all_out, all);
  dirac.apply_schur(first_out, first);
  const Values expected = gather(first_out);
  Values actual = gather(all_out);
  actual.resize(expected.size());
  EXPECT_LT(difference(actual, expected), 1e-14);
}

TEST(Wilson, OneLinkAtTheCornerOfARank) {
  const Lattice lattice = make_lattice(small);
  const Box box{lattice.extents()};
  Coordinates corner = lattice.local_extents();
  for (int& x : corner) --x;
  for (int mu = 0; mu < 4; ++mu) {
    Values links = oracle::unit_links(box);
    set_matrix(links, 4 * box.site(corner) + mu, oracle::matrix_at(oracle::random_su3(1, mu), 0));
    const Wilson dirac(to_gauge(lattice, links), clover);
    const Values v = random_spinors(dirac);
    EXPECT_LT(difference(applied(dirac, &Wilson::apply, v),
                         WilsonMatrix(box, links, parameters_of(clover))(v)),
              1e-13);
  }
}

TEST(WilsonAlone, DiagonalAndPermutationLinksInEveryFormat) {
  const Lattice lattice(small);
  const oracle::Number phase = std::polar(1.0, 0.7);
  const std::array<oracle::Matrix, 5> special{{oracle::unit_matrix(),
                                               {{-1, 0, 0, 0, -1, 0, 0, 0, 1}},
                                               {{phase, 0, 0, 0, 1, 0, 0, 0, std::conj(phase)}},
                                               {{0, 1, 0, 0, 0, 1, 1, 0, 0}},
                                               {{0, 0, 1, 0, -1, 0, 1, 0, 0}}}};
  Values links(36 * lattice.volume());
  for (int k = 0; k < 4 * lattice.volume(); ++k) set_matrix(links, k, special[k % 5]);
  for (const LinkFormat format : {reals18, reals12, reals8}) {
    expect_oracle(
        {to_gauge(lattice, links), with(twisted_clover, &WilsonOptions::link_format, format)},
        links);
  }
}

TEST(WilsonAlone, LinksOutsideTheGroupAreKeptAsTheyAre) {
  const Lattice lattice(small);
  Values links = oracle::random_su3(4 * lattice.volume(), 1);
  GaugeField gauge = to_gauge(lattice, links);
  EXPECT_EQ(Wilson(gauge, clover).options().link_format,
            detail::tuning().links == automatic ? reals8 : reals18);
  oracle::set_matrix(links, 3, {});  // as on an open boundary
  gauge.import_sites(links);
  expect_oracle({gauge, clover}, links);
  links.back() += 1e-9;
  gauge.import_sites(links);
  EXPECT_EQ(Wilson(gauge, clover).options().link_format, reals18);
  expect_oracle({gauge, clover}, links);
  EXPECT_ERROR(Wilson(gauge, {.link_format = reals12}), "cannot hold");
  EXPECT_ERROR(Wilson(gauge, {.link_format = reals9}), "8, 12, 18");
}

TEST(Wilson, Gamma5HermiticityTurnsTheTwist) {
  const Lattice lattice = make_lattice(small);
  const GaugeField gauge = random_gauge(lattice, 1, 0.5);
  for (const WilsonOptions& options : {clover, twisted_mass, twisted_clover, doublet}) {
    const Wilson dirac(gauge, with(options, &WilsonOptions::boundary, twisted_boundary));
    const Values v = random_spinors(dirac);
    const Values turned =
        applied(dirac.with_mu(-options.mu), &Wilson::apply, oracle::times_gamma5(v));
    EXPECT_LT(
        difference(applied(dirac, &Wilson::apply, v, Dagger::yes), oracle::times_gamma5(turned)),
        1e-13);

    const FermionField x = random_field(lattice, 2, {dirac.kind()});
    const FermionField y = random_field(lattice, 3, {dirac.kind()});
    FermionField mx = x, adjoint_y = y;
    dirac.apply(mx, x);
    dirac.apply(adjoint_y, y, Dagger::yes);
    EXPECT_GT(std::abs(dot(y, mx)[0]), 1);
    EXPECT_LT(std::abs(dot(y, mx)[0] - dot(adjoint_y, x)[0]), 1e-11);
  }
}

TEST(Wilson, TheTwistIsIMuOnTheUpperSpinsAndItsOppositeOnTheLower) {
  const Wilson untwisted(random_gauge(make_lattice(small), 1, 0.5), clover);
  const Values v = random_spinors(untwisted);
  for (const double mu : {0.3, -0.3}) {
    Values expected = applied(untwisted, &Wilson::apply, v);
    for (std::size_t i = 0; i < v.size(); ++i) {
      expected[i] += oracle::Number(0, i % 12 < 6 ? mu : -mu) * v[i];
    }
    EXPECT_LT(difference(applied(untwisted.with_mu(mu), &Wilson::apply, v), expected), 1e-14);
  }
}

TEST(Wilson, IsGaugeCovariant) {
  const auto [lattice, box, links, gauge] = RandomLinks(make_lattice(small));
  const Values g = oracle::random_su3(box.volume(), 2);
  const Wilson plain(gauge, doublet);
  const Wilson rotated(to_gauge(lattice, rotated_links(box, g, links)), doublet);
  const Values v = random_spinors(plain);
  for (const Method method : {Method{&Wilson::apply}, &Wilson::apply_site_inverse}) {
    EXPECT_LT(difference(applied(rotated, method, rotated_field(box, g, v, 8)),
                         rotated_field(box, g, applied(plain, method, v), 8)),
              1e-13);
  }
}

TEST(Wilson, FreePlaneWaveInMassNormalisation) {
  const Lattice lattice = make_lattice({6, 4, 4, 6});
  const Box box{lattice.extents()};
  const double mass = 0.1, mu = 0.2;
  const std::array<double, 4> turns{1, 1, 3, 1.5};  // a half turn more in antiperiodic time
  std::array<double, 4> p{};
  double wilson_mass = mass, sines = 0;
  for (int d = 0; d < 4; ++d) {
    p[d] = 2 * std::numbers::pi * turns[d] / box.extents[d];
    wilson_mass += 1 - std::cos(p[d]);
    sines += std::pow(std::sin(p[d]), 2);
  }
  const Values spinor = oracle::random_numbers(12, 1);
  Values wave(12 * box.volume());
  for (int i = 0; i < 12 * box.volume(); ++i) {
    const Coordinates x = box.coordinates(i / 12);
    wave[i] =
        spinor[i % 12] * std::polar(1.0, p[0] * x[0] + p[1] * x[1] + p[2] * x[2] + p[3] * x[3]);
  }
  // The clover term of unit links is zero, so csw changes nothing.
  const Wilson dirac(GaugeField(lattice), {.kappa = 1 / (2 * mass + 8), .csw = 1.5, .mu = mu});
  const double ratio = oracle::norm(applied(dirac, &Wilson::apply, wave)) / oracle::norm(wave);
  EXPECT_NEAR(ratio * ratio, wilson_mass * wilson_mass + sines + mu * mu, 1e-11);
  expect_in_every_precision(dirac.with_mu(0), &Wilson::apply_site_term, wave,
                            combined(4 + mass, wave, 0, wave));
}

TEST(Wilson, EveryGammaBasis) {
  const auto [lattice, box, links, gauge] = RandomLinks(make_lattice(small));
  const Wilson dirac(gauge, doublet);
  const Values v = random_spinors(dirac);
  for (const auto& [basis, gammas] :
       {std::pair{GammaBasis::chiral, oracle::chiral_gammas},
        {GammaBasis::degrand_rossi, oracle::degrand_rossi_gammas},
        {GammaBasis::non_relativistic, oracle::non_relativistic_gammas}}) {
    FermionField in(lattice, {dirac.kind()}), out = in;
    import_spinors(in, local_part(lattice, v), basis);
    dirac.apply(out, in);
    EXPECT_LT(difference(gather(lattice, export_spinors(out, basis)),
                         WilsonMatrix(box, links, parameters_of(doublet), gammas)(v)),
              1e-13);
  }
  EXPECT_ERROR(export_spinors(FermionField(dirac.lattice()), GammaBasis::chiral), "no spin");
}

TEST(Wilson, IndefiniteCloverBlocksAreInvertedAlikeStoredAndDynamic) {
  const auto [lattice, box, links, gauge] = RandomLinks(make_lattice({2, 2, 2, 4}));
  const WilsonOptions strong{.kappa = 0.125, .csw = 6};
  const Values v = oracle::random_numbers(12 * box.volume(), 3);
  const Values expected = WilsonMatrix(box, links, parameters_of(strong)).site_inverse(v);
  EXPECT_GT(oracle::norm(expected), oracle::norm(v)) << "no eigenvalue is near zero";
  for (const CloverInverse inverse : both_inverses) {
    const Wilson dirac(gauge, with(strong, &WilsonOptions::clover_inverse, inverse));
    EXPECT_LT(difference(applied(dirac, &Wilson::apply_site_inverse, v), expected), 1e-8);
    for (const Precision precision : all_precisions) {
      EXPECT_TRUE(std::isfinite(
          oracle::norm(applied(dirac, &Wilson::apply_site_inverse, v, Dagger::no, precision))));
    }
  }
}

TEST(Wilson, AZeroOnTheDiagonalOfACloverBlockDoesNoHarm) {
  const auto [lattice, box, links, gauge] = RandomLinks(make_lattice({2, 2, 2, 4}));
  Values v(12 * box.volume());
  v[0] = 1;
  WilsonOptions options{.kappa = 0.125, .csw = 1, .clover_inverse = CloverInverse::dynamic};
  options.csw = 4 / (4 - WilsonMatrix(box, links, parameters_of(options)).site_term(v)[0].real());
  const WilsonMatrix m(box, links, parameters_of(options));
  ASSERT_LT(std::abs(m.site_term(v)[0]), 1e-14);
  const Wilson dirac(gauge, options);
  EXPECT_LT(
      difference(applied(dirac, &Wilson::apply_site_inverse, v, Dagger::no, Precision::float32),
                 m.site_inverse(v)),
      1e-3);
}

TEST(Wilson, ASingularCloverBlockIsAnErrorThatNamesItsSite) {
  // Three links near one site turn three of its leaves in the xy plane, all the same way.
  const Lattice lattice = make_lattice({4, 6, 4, 4});
  const Box box{lattice.extents()};
  const Coordinates site{3, 2, 1, 3};
  const auto turn = [](double angle) {
    return oracle::Matrix{{std::polar(1.0, angle), 0, 0, 0, std::polar(1.0, -angle), 0, 0, 0, 1}};
  };
  Values links = oracle::unit_links(box);
  const double angle = 0.5;
  set_matrix(links, 4 * box.site(oracle::moved(site, 1, 1)), turn(angle));
  set_matrix(links, 4 * box.site(oracle::moved(oracle::moved(site, 1, 1), 0, -1)), turn(angle));
  set_matrix(links, 4 * box.site(oracle::moved(site, 1, -1)), turn(-angle));
  const GaugeField gauge = to_gauge(lattice, links);
  // The clover term there has the eigenvalues ±csw 3 sin(angle) / 8.
  const WilsonOptions singular{.kappa = 0.125, .csw = 4 * 8 / (3 * std::sin(angle))};
  for (const CloverInverse inverse : both_inverses) {
    WilsonOptions options = with(singular, &WilsonOptions::clover_inverse, inverse);
    EXPECT_ERROR(Wilson(gauge, options), "clover block at site 3,2,1,3 is singular");
    options.mu = 0.1;
    const Wilson twisted(gauge, options);
    EXPECT_ERROR(twisted.with_mu(0), "clover block at site 3,2,1,3 is singular");
  }
  EXPECT_ERROR(Wilson(gauge, {.kappa = 0.125, .mu = 3, .epsilon = 5}), "singular at every site");
}

TEST(Wilson, OperatorKeepsItsOwnLinksAndCloverTerm) {
  auto [lattice, box, before, gauge] = RandomLinks(make_lattice({2, 2, 2, 4}));
  const Values after = oracle::random_su3(4 * box.volume(), 2);
  for (const CloverInverse inverse : both_inverses) {
    const WilsonOptions options = with(twisted_clover, &WilsonOptions::clover_inverse, inverse);
    gauge.import_sites(local_part(lattice, before));
    const Wilson old_operator(gauge, options);
    gauge.import_sites(local_part(lattice, after));
    expect_oracle({gauge, options}, after);
    expect_oracle(old_operator, before);
  }
}

TEST(Wilson, ChangedParametersMatchAFreshOperator) {
  const GaugeField gauge = random_gauge(make_lattice({2, 2, 2, 4}), 1, 0.5);
  const auto expect_fresh = [&](const Wilson& dirac, const WilsonOptions& options) {
    const Values v = random_spinors(dirac);
    const Wilson fresh(gauge, options);
    for (const Precision precision : all_precisions) {
      EXPECT_EQ(applied(dirac, &Wilson::apply_schur, v, Dagger::no, precision, Sites::odd),
                applied(fresh, &Wilson::apply_schur, v, Dagger::no, precision, Sites::odd));
    }
  };
  for (const CloverInverse inverse : both_inverses) {
    const WilsonOptions options = with(twisted_clover, &WilsonOptions::clover_inverse, inverse);
    const Wilson first(gauge, options);
    expect_fresh(first, options);
    expect_fresh(first.with_kappa(0.1), with(options, &WilsonOptions::kappa, 0.1));
    expect_fresh(first.with_mu(0), with(options, &WilsonOptions::mu, 0));
    expect_fresh(first.with_epsilon(0.1), with(options, &WilsonOptions::epsilon, 0.1));
    expect_fresh(first.with_mu(-1).with_epsilon(0).with_mu(options.mu).with_epsilon({}), options);

    const Values v = random_spinors(first);
    const Values before = applied(first, &Wilson::apply, v);
    const WilsonOptions other_csw = with(options, &WilsonOptions::csw, 0.5);
    expect_oracle({gauge, other_csw}, gather(gauge));
    EXPECT_EQ(applied({gauge, options}, &Wilson::apply, v), before);
    expect_fresh(first, options);
  }
}

TEST(Wilson, AlternatingWithHisqWithOneRankDelayed) {
  const GaugeField gauge = random_gauge(make_lattice({2, 2, 2, 4}), 1, 0.5);
  const std::array<DiracOperator, 2> operators{Wilson(gauge, twisted_clover), Hisq(gauge, {})};
  std::vector<FermionField> in, first, drift;
  for (int k = 0; k < 6; ++k) {
    const FieldShape shape{operators[k % 2].kind(), 1, Sites::even, all_precisions[k % 3]};
    in.push_back(random_field(gauge.lattice(), k, shape));
    operators[k % 2].apply_schur(first.emplace_back(gauge.lattice(), shape), in[k]);
    drift.emplace_back(gauge.lattice(), FieldShape{shape.kind, 1, Sites::even});
  }
  // A Schur form is two hops. Nothing between them is collective, and would align the ranks.
  std::vector<FermionField> out = first;
  for (int i = 0; i < 504; ++i) {
    if (rank() == ranks() - 1 && i % 50 == 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    operators[i % 2].apply_schur(out[i % 6], in[i % 6]);
    const detail::FieldSpan sum = drift[i % 6].span();
    assign(sum, 1, out[i % 6].span(), 1, sum);
    assign(sum, -1, first[i % 6].span(), 1, sum);
  }
  for (const FermionField& field : drift) EXPECT_EQ(norm2(field)[0], 0);
}

TEST(Wilson, WrongUseIsNamed) {
  const Lattice lattice = make_lattice(small);
  const GaugeField gauge(lattice);
  const Wilson dirac(gauge, clover);
  FermionField all(lattice, {dirac.kind()}), even(lattice, {dirac.kind(), 1, Sites::even});
  EXPECT_ERROR(dirac.hop(all, all), "cannot be its input");
  EXPECT_ERROR(dirac.hop(even, FermionField(even)), "must cover odd sites");
  EXPECT_ERROR(dirac.apply_site_term(all, even), "must cover even sites");
  EXPECT_ERROR(dirac.hop(all, FermionField(lattice, {FermionKind::wilson_doublet})),
               "another kind");
  EXPECT_ERROR(Wilson(gauge, {.kappa = 0}), "kappa must lie between");
  EXPECT_ERROR(dirac.with_kappa(-0.1), "kappa must lie between");
  EXPECT_ERROR(dirac.with_mu(1e7), "mu must lie between");
  EXPECT_ERROR(Wilson(gauge, {.csw = rank() == 0 ? std::nan("") : 1}), "csw must be finite");

  Values links = oracle::unit_links({lattice.extents()});
  links.back() = std::nan("");
  EXPECT_ERROR(Wilson(to_gauge(lattice, links), clover), "NaN");
}

}  // namespace
}  // namespace plaqos::test
