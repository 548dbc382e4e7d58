#include <gtest/gtest.h>

#include "support/wilson.hpp"

namespace plaqos::test {
namespace {

/// Checks the solution against the operator, and returns the iterations.
int expect_solves(const DiracOperator& dirac, const FermionField& b,
                  const SolveOptions& options = {}) {
  const SolveResult result = solve(dirac, b, options);
  EXPECT_TRUE(result.report.converged) << describe(result.report.reason);
  FermionField image = result.solution;
  dirac.apply(image, result.solution);
  const Values source = gather(b);
  EXPECT_LT(oracle::norm(oracle::combined(1, gather(image), -1, source)),
            1.01 * options.tolerance * oracle::norm(source));
  return result.report.iterations;
}

TEST(Deflation, SavesIterationsOnAnyGrid) {
  const Staggered dirac(hot_gauge(make_lattice()), {0.01, twisted_boundary});
  const Deflated deflated(dirac, 24);
  const FermionField b = random_field(dirac.lattice(), 2, {.sources = 2});
  EXPECT_LT(expect_solves(deflated, b), 0.6 * expect_solves(deflated, b, {.solver = Solver::cg}));
  const SolveReport report = solve(deflated, b).report;
  EXPECT_EQ(report.solver, Solver::deflated);
  EXPECT_EQ(report.modes, 24);
}

TEST(DeflationAlone, OneSetServesEveryMassParityAndPrecision) {
  const Hisq dirac(hot_gauge(Lattice({4, 4, 4, 6})), {});
  const Deflated deflated(dirac, 48);
  for (const double mass : {0.0, 1e-5, 1e-3, -0.02, 0.5}) {
    for (const Sites sites : {Sites::even, Sites::odd, Sites::all}) {
      const FermionField b = random_field(dirac.lattice(), 2, {.sites = sites});
      const int plain = expect_solves(dirac.with_mass(mass), b, {.solver = Solver::cg});
      for (const SolvePrecision precision : all_solve_precisions) {
        SCOPED_TRACE(testing::PrintToString(std::tuple(mass, sites, precision)));
        EXPECT_LT(expect_solves(deflated.with_mass(mass), b, {.precision = precision}),
                  (mass < 0.1 ? 0.5 : 1.1) * plain);
      }
    }
  }
  // Sources that end at different times, one of them at once.
  FermionField many = random_field(dirac.lattice(), 3, {.sources = 14});
  sources_of(many, 2) = FermionField(dirac.lattice());
  FermionField mode(dirac.lattice());
  copy(mode, sources_of(deflated.modes().vectors(), 0));
  sources_of(many, 5) = mode;
  expect_solves(deflated.with_mass(0.01), many);
}

TEST(DeflationAlone, InexactModesCostOnlyIterations) {
  const Hisq dirac(hot_gauge(Lattice({4, 4, 4, 6})), {.mass = 0.002});
  const FermionField b = random_field(dirac.lattice(), 2, {.sites = Sites::even});
  const int plain = expect_solves(dirac, b, {.solver = Solver::cg});
  const Modes rounded = lowest_modes(dirac, 36, {.precision = Precision::fixed16});
  EXPECT_LT(expect_solves(Deflated(dirac, rounded), b), plain / 2);
  const Modes poor = lowest_modes(dirac, 36, {.tolerance = 10});
  ASSERT_GT(poor.residuals().back(), 1e-2);
  EXPECT_LT(expect_solves(Deflated(dirac, poor), b), 2 * plain);
}

TEST(DeflationAlone, ExactZeroModesGiveNoWrongAnswer) {
  const Lattice lattice({4, 4, 4, 4});
  const Staggered dirac(to_gauge(lattice, oracle::unit_links({lattice.extents()})),
                        {0, periodic_time});
  const Deflated deflated(dirac, 30);
  const FermionField noise = random_field(lattice, 1);
  const SolveReport singular = solve(deflated, noise, {.max_iterations = 500}).report;
  EXPECT_FALSE(singular.converged);
  EXPECT_TRUE(std::isfinite(singular.true_residual));
  FermionField in_range = noise;
  dirac.apply(in_range, noise);
  expect_solves(deflated, in_range);
  expect_solves(deflated.with_mass(1e-3), noise);
}

TEST(DeflationAlone, WilsonOperatorsInEitherFormAndAtOtherMasses) {
  const Wilson dirac(hot_gauge(Lattice({4, 2, 2, 4})), {.kappa = 0.24, .mu = 0.01});
  const FermionField b = random_field(dirac.lattice(), 2, {dirac.kind()});
  const int plain = expect_solves(dirac, b);
  const Deflated even_odd(dirac, 48);
  EXPECT_LT(expect_solves(even_odd, b), 0.7 * plain);
  EXPECT_LT(expect_solves(Deflated(dirac, lowest_modes(dirac, 96)), b), plain);
  expect_solves(Deflated(dirac.with_mu(-0.03).with_kappa(0.235), even_odd.modes()), b);
  EXPECT_EQ(solve(dirac, b, {.solver = Solver::deflated}).report.solver, Solver::deflated);
  EXPECT_ERROR(even_odd.with_mass(0.1), "only a staggered operator");
}

TEST(DeflationAlone, TheLowModePartIsTheSolutionOfTheProjectedSource) {
  const Lattice lattice({4, 2, 2, 4});
  const Staggered dirac(hot_gauge(lattice), {0.05});
  const Deflated deflated(dirac, lowest_modes(dirac, 10, {1e-12}));
  const FermionField b = random_field(lattice, 2, {.sources = 2});

  // The modes of D span v on the even sites, and D v on the odd ones.
  FermionField even(lattice, {.sources = 10}), odd = even, projected(lattice, b.shape());
  copy(even, deflated.modes().vectors());
  dirac.hop(odd, even);
  add_combinations(projected, even, gram(even, b));
  Values shares = gram(odd, b);
  for (int k = 0; k < 20; ++k) shares[k] /= deflated.modes().values()[k / 2];
  add_combinations(projected, odd, shares);
  EXPECT_LT(difference(gather(deflated.low_mode_part(b)),
                       gather(solve(dirac, projected, {1e-13}).solution)),
            1e-9);
}

TEST(DeflationAlone, AllModesOfAWilsonOperatorGiveTheSolution) {
  const Wilson dirac(hot_gauge(Lattice({2, 2, 2, 2})), twisted_clover);
  const FermionField b = random_field(dirac.lattice(), 2, {dirac.kind()});
  for (const auto& [form, count] : {std::pair{ModeForm::whole, 192}, {ModeForm::even_odd, 96}}) {
    const Deflated deflated(dirac, lowest_modes(dirac, count, {1e-11, form}));
    EXPECT_LT(
        difference(gather(deflated.low_mode_part(b)), gather(solve(dirac, b, {1e-13}).solution)),
        1e-10);
  }
}

TEST(Deflation, ModesOfAnotherOperatorAreRefusedByName) {
  const Lattice lattice = make_lattice({2, 2, 2, 4});
  const GaugeField gauge = hot_gauge(lattice);
  const Modes modes = lowest_modes(Hisq(gauge, {}), 1);
  EXPECT_ERROR(Deflated(Hisq(hot_gauge(lattice, 2), {}), modes), "differs in its links");
  EXPECT_ERROR(Deflated(Hisq(gauge, {.naik_epsilon = -0.2}), modes),
               "differs in its Naik epsilon (0, not -0.2)");
  EXPECT_ERROR(Deflated(Hisq(gauge, {.boundary = periodic_time}), modes),
               "differs in its boundary phases");
  EXPECT_ERROR(Deflated(Staggered(gauge, {}), modes), "the HISQ action, not for the staggered");
}

}  // namespace
}  // namespace plaqos::test
