#include "oracle/force.hpp"

#include <gtest/gtest.h>

#include "oracle/staggered.hpp"
#include "support/reference.hpp"
#include "support/support.hpp"

namespace plaqos::test {
namespace {

using enum LinkFormat;
using oracle::Box;
using oracle::combined;

/// On rough links this acts on a good part of them, so every test of it reaches the rare branch.
constexpr double wide_filter = 2e-3;

/// What single precision may do to the force, relative to its largest element.
constexpr double single_rounding = 2e-5;

struct Problem {
  Values links, vectors;
  std::vector<ForceTerm> terms;
};

struct Outcome {
  Values force;
  ForceReport report;
};

Problem rough_problem(const Lattice& lattice,
                      const std::vector<ForceTerm>& terms = {{0.3, 0}, {-1.9, -0.2}}) {
  return {oracle::random_su3(4 * lattice.volume(), 1),
          oracle::random_numbers(3 * lattice.volume() * terms.size(), 2), terms};
}

ForceReport add_force(MomentumField& momenta, double step, const Problem& problem,
                      const HisqForceOptions& options = {}) {
  const Lattice& lattice = momenta.lattice();
  const int sources = static_cast<int>(problem.vectors.size() / (3 * lattice.volume()));
  return HisqForce(lattice, options)
      .add(momenta, step, to_gauge(lattice, problem.links),
           to_field(lattice, problem.vectors, {.sources = sources}), problem.terms);
}

Outcome force_of(const Lattice& lattice, const Problem& problem,
                 const HisqForceOptions& options = {}) {
  MomentumField momenta(lattice);
  const ForceReport report = add_force(momenta, 1, problem, options);
  return {gather(lattice, momenta.export_sites()), report};
}

oracle::LinearisedQuarkAction linearised(const Box& box, const Problem& problem,
                                         const HisqForceOptions& options) {
  std::vector<oracle::LinearisedQuarkAction::Term> terms;
  auto first = problem.vectors.begin();
  for (const ForceTerm& term : problem.terms) {
    terms.push_back({term.residue, term.naik_epsilon, {first, first + 3 * box.volume()}});
    first += 3 * box.volume();
  }
  return {box, problem.links, terms, options.boundary, options.filter};
}

void expect_slope(const std::function<double(const Values&)>& action, const Values& links,
                  const Values& force) {
  const Values direction = oracle::random_algebra(static_cast<int>(links.size() / 9), 7);
  // Along a random direction the slope is about as large as the norm of the force.
  EXPECT_NEAR(oracle::slope(action, links, direction, 2e-5), oracle::pairing(direction, force),
              1e-8 * oracle::norm(force));
}

TEST(Force, IsTheSlopeOfTheActionOnRoughLinks) {
  const Lattice lattice = make_lattice({4, 2, 4, 6});
  const FermionField phi = random_field(lattice, 3, {.sites = Sites::even});
  Problem problem{oracle::random_su3(4 * lattice.volume(), 1), {}, {{0.7, 0}, {1.9, -0.2}}};
  const auto action = [&](const Values& links) {
    double sum = 0;
    problem.vectors.clear();
    for (const ForceTerm& term : problem.terms) {
      const Hisq dirac(to_gauge(lattice, links), {.naik_epsilon = term.naik_epsilon});
      const FermionField even =
          solve_multi_shift(dirac, phi, {8 * term.residue},
                            {.tolerance = 1e-14, .precision = SolvePrecision::double_only})
              .solution;
      sum += term.residue * dot(phi, even)[0].real();
      FermionField odd(lattice, {.sites = Sites::odd});
      dirac.hop(odd, even);
      const Values both = combined(1, gather(even), 1, gather(odd));
      problem.vectors.insert(problem.vectors.end(), both.begin(), both.end());
    }
    return sum;
  };
  action(problem.links);
  const Outcome outcome = force_of(lattice, problem, {.filter = 0});
  EXPECT_EQ(outcome.report.filtered_links, 0);
  expect_slope(action, problem.links, outcome.force);
}

TEST(Force, FromOperatorsIsTheSlopeOfTheActionOnOpenLinks) {
  const Lattice lattice = make_lattice({4, 2, 2, 4});
  const Box box{lattice.extents()};
  const Values links = cut_in_time(box, gather(random_gauge(lattice, 1, 0.5)), box.extents[0]);
  const FermionField phi = random_field(lattice, 3, {.sites = Sites::even});
  // Two operators that differ in everything, and more terms than one launch takes.
  const std::array<HisqOptions, 2> options{{{1, 0, twisted_boundary}, {2, -0.2, periodic_time}}};
  std::array<std::vector<double>, 2> residues{{{0.7}, {}}};
  for (int i = 0; i < 13; ++i) residues[1].push_back(0.1 * (i + 1));
  std::array<FermionField, 2> solutions{phi, phi};
  std::vector<QuarkTerms> quarks;
  const auto action = [&](const Values& moved) {
    double sum = 0;
    quarks.clear();
    for (int q = 0; q < 2; ++q) {
      const Hisq dirac(to_gauge(lattice, moved), options[q]);
      solutions[q] =
          solve_multi_shift(dirac, phi, residues[q],
                            {.tolerance = 1e-14, .precision = SolvePrecision::double_only})
              .solution;
      quarks.push_back({dirac.with_mass(3), solutions[q], residues[q]});
      const Values x = gather(solutions[q]), b = gather(phi);
      for (std::size_t i = 0; i < x.size(); ++i) {
        sum += residues[q][i / b.size()] * (std::conj(b[i % b.size()]) * x[i]).real();
      }
    }
    return sum;
  };
  action(links);
  MomentumField momenta(lattice);
  EXPECT_EQ(HisqForce(lattice).add(momenta, 1, to_gauge(lattice, links), quarks).filtered_links, 0);
  expect_slope(action, links, gather(lattice, momenta.export_sites()));
}

TEST(Force, RefusesAMissingHalfAndAnOperatorOfOtherLinks) {
  const Lattice lattice = make_lattice({2, 2, 2, 2});
  const Box box{lattice.extents()};
  Problem problem = rough_problem(lattice);
  MomentumField momenta(lattice);
  const Values whole = problem.vectors;
  problem.vectors = on_parity(box, whole, 0);
  EXPECT_ERROR(add_force(momenta, 1, problem), "force vector 0 is zero on all odd sites");
  problem.vectors = on_parity(box, whole, 1);
  std::copy_n(whole.begin(), 3 * box.volume(), problem.vectors.begin());
  EXPECT_ERROR(add_force(momenta, 1, problem), "force vector 1 is zero on all even sites");

  const GaugeField gauge = to_gauge(lattice, problem.links);
  const Hisq dirac(gauge, {});
  const HisqForce force(lattice);
  const FermionField x = random_field(lattice, 1, {.sites = Sites::even});
  EXPECT_ERROR(force.add(momenta, 1, gauge, dirac, FermionField(lattice), {1}),
               "must cover even sites");
  EXPECT_ERROR(force.add(momenta, 1, gauge, dirac, x, {1, 2}), "1 force vectors but 2 terms");
  EXPECT_ERROR(force.add(momenta, 1, gauge, {}), "at least one operator");
  std::swap_ranges(problem.links.end() - 9, problem.links.end(), problem.links.begin());
  EXPECT_ERROR(force.add(momenta, 1, to_gauge(lattice, problem.links), dirac, x, {1}),
               "not made from these links");
  EXPECT_EQ(kinetic_energy(momenta), 0);
  EXPECT_GT(force.add(momenta, 1, gauge, dirac, x, {1}).norm, 0);
}

TEST(Force, AgreesWithOneRank) {
  const Lattice lattice = make_lattice();
  const Problem problem = rough_problem(lattice);
  HisqForceOptions options{
      .boundary = twisted_boundary, .link_format = reals18, .filter = wide_filter};
  const Outcome expected = force_of(Lattice(lattice.extents(), MPI_COMM_SELF), problem, options);
  ASSERT_GT(expected.report.filtered_links, 20);
  EXPECT_NEAR(expected.report.norm / oracle::norm(expected.force), 1, 1e-13);

  for (const Precision precision : {Precision::float64, Precision::float32}) {
    for (const LinkFormat format : {reals18, reals12}) {
      options.precision = precision;
      options.link_format = format;
      const Outcome outcome = force_of(lattice, problem, options);
      const double tolerance = precision == Precision::float64 ? 1e-12 : single_rounding;
      EXPECT_LT(difference(outcome.force, expected.force), tolerance);
      EXPECT_NEAR(outcome.report.norm / expected.report.norm, 1, tolerance);
      EXPECT_EQ(outcome.report.filtered_links, expected.report.filtered_links);
    }
  }
}

TEST(Force, OneLinkAtARanksCornerAgreesWithOneRank) {
  const Lattice lattice = make_lattice({4, 2, 4, 4});
  const Box box{lattice.extents()};
  Problem problem = rough_problem(lattice);
  Coordinates corner = lattice.local_extents();
  for (int& x : corner) --x;
  const oracle::Matrix link = oracle::matrix_at(problem.links, 0);
  problem.links = oracle::unit_links(box);
  oracle::set_matrix(problem.links, 4 * box.site(corner) + 3, link);
  EXPECT_LT(difference(force_of(lattice, problem).force,
                       force_of(Lattice(box.extents, MPI_COMM_SELF), problem).force),
            1e-13);
}

TEST(Force, BadNumbersOnOneRankStopAllAndLeaveTheMomenta) {
  const Lattice lattice = make_lattice({2, 2, 2, 2});
  const Problem good = rough_problem(lattice);
  MomentumField momenta = random_momenta(lattice, 1);
  const Values before = momenta.export_sites();

  Problem bad = good;
  bad.vectors.back() = std::nan("");
  EXPECT_ERROR(add_force(momenta, 1, bad), "force vector 1 holds a NaN");
  bad.vectors.back() = 1e300;
  bad.vectors[bad.vectors.size() - 4] = 1e300;
  EXPECT_ERROR(add_force(momenta, 1, bad), "the force is not finite");
  bad = good;
  bad.links.back() = HUGE_VAL;
  EXPECT_ERROR(add_force(momenta, 1, bad), "the gauge links hold a NaN");
  bad.links.back() = 0.5;
  EXPECT_ERROR(add_force(momenta, 1, bad, {.link_format = reals12}), "12 reals cannot hold");
  if (ranks() > 1) {
    bad = good;
    bad.terms[1].residue = rank();
    EXPECT_ERROR(add_force(momenta, 1, bad), "the same on every rank");
  }
  EXPECT_EQ(momenta.export_sites(), before);
}

TEST(ForceAlone, MatchesThePathByPathOracleWithAndWithoutTheFilter) {
  // A long link winds round the extents of 2 more than once.
  const Lattice lattice = make_lattice({4, 2, 2, 6});
  const Problem problem = rough_problem(lattice);
  for (const double filter : {0.0, wide_filter}) {
    const HisqForceOptions options{.boundary = twisted_boundary, .filter = filter};
    const Outcome outcome = force_of(lattice, problem, options);
    const auto action = linearised(Box{lattice.extents()}, problem, options);
    EXPECT_EQ(outcome.report.filtered_links, action.filtered_links());
    EXPECT_EQ(outcome.report.filtered_links > 0, filter > 0);
    expect_slope(action, problem.links, outcome.force);
  }
}

TEST(ForceAlone, MatchesTheOracleBesideZeroLinksAndDoesNotCountThem) {
  const Lattice lattice = make_lattice({4, 2, 2, 4});
  const Box box{lattice.extents()};
  for (const int width : {box.extents[0], 3}) {
    Problem problem = rough_problem(lattice);
    problem.links = cut_in_time(box, problem.links, width);
    const HisqForceOptions options{.filter = wide_filter};
    const Outcome outcome = force_of(lattice, problem, options);
    const auto action = linearised(box, problem, options);
    EXPECT_EQ(outcome.report.filtered_links, action.filtered_links());
    expect_slope(action, problem.links, outcome.force);
  }
}

TEST(ForceAlone, AgreesForEverySetOfHalos) {
  const Coordinates extents{4, 2, 6, 4};
  const Lattice plain(extents, MPI_COMM_SELF);
  const Problem problem = rough_problem(plain);
  const HisqForceOptions options{.boundary = twisted_boundary, .filter = wide_filter};
  const Values expected = force_of(plain, problem, options).force;
  for (int set = 1; set < 16; ++set) {
    const Lattice lattice = lattice_with_halos(extents, set);
    EXPECT_LT(difference(force_of(lattice, problem, options).force, expected), 1e-13) << set;
  }
}

TEST(ForceAlone, RotatesWithTheGauge) {
  const Lattice lattice = make_lattice();
  const Box box{lattice.extents()};
  const Problem problem = rough_problem(lattice);
  const Values g = oracle::random_su3(box.volume(), 5);
  const Problem rotated{oracle::rotated_links(box, g, problem.links),
                        oracle::rotated_field(box, g, problem.vectors), problem.terms};
  const HisqForceOptions options{.filter = wide_filter};
  EXPECT_LT(difference(force_of(lattice, rotated, options).force,
                       oracle::rotated_links(box, g, force_of(lattice, problem, options).force, 0)),
            1e-12);
}

TEST(ForceAlone, ManyTermsAddUpAndAPlanKeepsNothingBetweenCalls) {
  const Lattice lattice = make_lattice({4, 2, 2, 4});
  std::vector<ForceTerm> terms(14);
  for (int i = 0; i < 14; ++i) terms[i] = {1.0 + i, -0.1 * (i % 3)};
  const Problem problem = rough_problem(lattice, terms);
  const GaugeField gauge = to_gauge(lattice, problem.links);
  const HisqForce force(lattice);
  MomentumField momenta = random_momenta(lattice, 1);
  const Values before = gather(lattice, momenta.export_sites());
  for (int i = 0; i < 14; ++i) {
    const auto first = problem.vectors.begin() + 3 * lattice.volume() * i;
    force.add(momenta, -0.25, gauge, to_field(lattice, {first, first + 3 * lattice.volume()}),
              {terms[i]});
  }
  EXPECT_LT(difference(gather(lattice, momenta.export_sites()),
                       combined(1, before, -0.25, force_of(lattice, problem).force)),
            1e-13);
}

TEST(ForceAlone, SinglePrecisionTakesVectorsOfAnyScaleAndPrecision) {
  const Lattice lattice = make_lattice({4, 2, 2, 4});
  const Problem problem = rough_problem(lattice);
  const HisqForceOptions single{.precision = Precision::float32, .filter = wide_filter};
  const Values expected = force_of(lattice, problem, {.filter = wide_filter}).force;
  for (const double scale : {1e-30, 1.0, 1e30}) {
    const FermionField vectors =
        to_field(lattice, combined(scale, problem.vectors, 0, problem.vectors),
                 {.sources = 2, .precision = Precision::float32});
    MomentumField momenta(lattice);
    HisqForce(lattice, single)
        .add(momenta, 1 / (scale * scale), to_gauge(lattice, problem.links), vectors,
             problem.terms);
    EXPECT_LT(difference(gather(lattice, momenta.export_sites()), expected), single_rounding);
  }
}

TEST(ForceAlone, SingularLinkIsFilteredAndCounted) {
  const Lattice lattice = make_lattice({4, 4, 4, 4});
  const Box box{lattice.extents()};
  Problem problem = rough_problem(lattice);
  const oracle::Matrix turn = oracle::matrix_at(problem.links, 0);
  problem.links = oracle::unit_links(box);
  using Diagonal = std::array<double, 3>;
  for (const Diagonal& values : {Diagonal{1, 0.5, 1e-9}, Diagonal{1, 0, 0}, Diagonal{1e-4, 0, 0}}) {
    // Among unit links, V = (7 + U) / 8.
    const oracle::Matrix v =
        turn * oracle::Matrix{{values[0], 0, 0, 0, values[1], 0, 0, 0, values[2]}};
    oracle::set_matrix(problem.links, 0, 8.0 * v - 7.0 * oracle::unit_matrix());
    for (const Precision precision : {Precision::float64, Precision::float32}) {
      const Outcome outcome = force_of(lattice, problem, {.precision = precision});
      EXPECT_EQ(outcome.report.filtered_links, 1);
      EXPECT_TRUE(std::isfinite(oracle::norm(outcome.force)));
    }
  }
  for (int k = 0; k < 4 * box.volume(); ++k) oracle::set_matrix(problem.links, k, {{1}});
  EXPECT_ERROR(force_of(lattice, problem, {.filter = 0}), "singular and the filter is 0");
}

TEST(ForceAlone, RefusesWhatItCannotUse) {
  const Lattice lattice = make_lattice({2, 2, 2, 2});
  const Lattice other = make_lattice({4, 2, 2, 2});
  EXPECT_ERROR(HisqForce(lattice, {.precision = Precision::fixed16}), "double and single");
  EXPECT_ERROR(HisqForce(lattice, {.link_format = reals8}), "12 or 18 reals");
  EXPECT_ERROR(HisqForce(lattice, {.filter = -1}), "cannot be negative");
  EXPECT_ERROR(HisqForce(lattice, {.boundary = {1, 1, 1, 0}}), "modulus 1");

  const HisqForce force(lattice);
  MomentumField momenta(lattice), elsewhere(other);
  const GaugeField gauge(lattice);
  const FermionField x(lattice);
  const std::vector<ForceTerm> one(1);
  EXPECT_ERROR(force.add(momenta, 1, gauge, x, {{1, 0}, {2, 0}}), "1 force vectors but 2 terms");
  EXPECT_ERROR(force.add(momenta, NAN, gauge, x, one), "the step size must be finite");
  EXPECT_ERROR(force.add(momenta, 1, gauge, x, {{1, NAN}}), "must be finite");
  EXPECT_ERROR(force.add(momenta, 1, gauge, FermionField(lattice, {.sites = Sites::even}), one),
               "must cover all sites");
  EXPECT_ERROR(force.add(momenta, 1, gauge, FermionField(lattice, {FermionKind::wilson}), one),
               "must be staggered");
  EXPECT_ERROR(force.add(elsewhere, 1, gauge, x, one), "the force and the momenta");
  EXPECT_ERROR(force.add(momenta, 1, GaugeField(other), x, one), "the force and the links");
  EXPECT_ERROR(force.add(momenta, 1, gauge, FermionField(other), one), "the force and the vectors");
  EXPECT_EQ(force.add(momenta, 1, gauge, x, one).norm, 0);
}

struct ReferenceCase {
  std::string folder, suffix;
  Coordinates extents;
  double last_epsilon, tolerance;
  int filtered_links;
};

TEST(ForceReference, MatchesMilc) {
  SKIP_WITHOUT_REFERENCE();
  for (const ReferenceCase& c : {ReferenceCase{"x4y4z4t4", "", {4, 4, 4, 4}, 0, 1e-10, 0},
                                 {"x4y4z4t4", "_eps", {4, 4, 4, 4}, -0.2, 1e-10, 0},
                                 {"x6y4z8t12", "", {6, 4, 8, 12}, 0, 1e-10, 0},
                                 {"x6y4z8t12", "_eps", {6, 4, 8, 12}, -0.2, 1e-10, 0},
                                 {"x4y4z4t4_rough", "", {4, 4, 4, 4}, 0, 1e-7, 4}}) {
    SCOPED_TRACE(c.folder + c.suffix);
    const auto array = [&](const std::string& name) {
      return reference_array("milc/" + c.folder + "/" + name + ".npy");
    };
    const Lattice lattice(c.extents, MPI_COMM_WORLD, options_for(c.extents));
    const Problem problem{array("thin_links"),
                          array("force_vectors" + c.suffix),
                          {{0.3, 0}, {0.7, 0}, {1.9, c.last_epsilon}}};
    const Values expected = array("force" + c.suffix);
    for (const LinkFormat format : {reals18, reals12}) {
      const Outcome outcome = force_of(lattice, problem, {.link_format = format});
      EXPECT_LT(difference(outcome.force, expected), c.tolerance);
      EXPECT_EQ(outcome.report.filtered_links, c.filtered_links);
    }
    const Values single = force_of(lattice, problem, {.precision = Precision::float32}).force;
    EXPECT_LT(difference(single, expected), single_rounding);
  }
}

}  // namespace
}  // namespace plaqos::test
