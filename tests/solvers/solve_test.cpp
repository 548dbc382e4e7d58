#include <gtest/gtest.h>

#include <plaqos/core/error.hpp>

#include "oracle/staggered.hpp"
#include "support/support.hpp"

namespace plaqos::test {
namespace {

using oracle::combined;

// A HISQ operator, and the same links for the oracle.
struct Problem {
  explicit Problem(double mass, const Coordinates& extents = {4, 2, 4, 6}, double roughness = 0.5)
      : lattice(make_lattice(extents)),
        links(hisq_links(random_gauge(lattice, 1, roughness))),
        dirac(links, {.mass = mass}) {}

  double residual(const FermionField& x, const FermionField& b) const {
    const Values xs = gather(x), bs = gather(b);
    const Values hopped = oracle::staggered_hop({lattice.extents()},
                                                {gather(links.fat_links), gather(links.long_links)},
                                                antiperiodic_time, xs);
    return oracle::norm(combined(1, bs, -1, combined(2 * dirac.mass(), xs, 1, hopped))) /
           oracle::norm(bs);
  }

  // Checks the solve and its report against the oracle.
  SolveResult expect_solved(const FermionField& b, const SolveOptions& options) const {
    SolveResult result = solve(dirac, b, options);
    EXPECT_TRUE(result.report.converged) << describe(result.report.reason);
    const double actual = residual(result.solution, b);
    EXPECT_LE(actual, options.tolerance);
    if (b.shape().sources == 1) {
      EXPECT_NEAR(result.report.true_residual, actual, 0.05 * actual + 1e-14);
    }
    return result;
  }

  Lattice lattice;
  ImprovedLinks links;
  ImprovedStaggered dirac;
};

TEST(Solve, EveryPrecisionAndParity) {
  const Problem problem(0.1);
  for (const SolvePrecision precision : all_solve_precisions) {
    for (const Sites sites : {Sites::all, Sites::even, Sites::odd}) {
      problem.expect_solved(random_field(problem.lattice, 2, {.sites = sites}),
                            {.tolerance = 1e-12, .precision = precision});
    }
  }
  problem.expect_solved(random_field(problem.lattice, 2, {.precision = Precision::fixed16}), {});
}

TEST(SolveAlone, LightMassOnRoughLinksReachesTwelveDigits) {
  const Problem problem(0.001, {4, 4, 4, 8}, 10);
  for (const SolvePrecision precision : all_solve_precisions) {
    const SolveOptions options{.tolerance = 1e-12, .precision = precision};
    EXPECT_GT(problem.expect_solved(random_field(problem.lattice, 2), options).report.iterations,
              300);
  }
}

// With a GPU's shapes, halos on so small a lattice make CG overlap its sums.
TEST(Solve, HalosCostFewIterationsAtALightMass) {
  const auto iterations = [](bool has_halos) {
    const Lattice lattice({4, 4, 4, 4}, MPI_COMM_SELF,
                          {.force_halo = {false, false, false, has_halos}});
    const SolveOptions options{.solver = Solver::cg, .precision = SolvePrecision::double_half};
    int total = 0;
    // Rounding alone moves the count of one solve by several per cent.
    for (const int seed : {1, 2, 3}) {
      const Hisq dirac(random_gauge(lattice, seed, 10), {.mass = 0.01});
      const SolveReport report = solve(dirac, random_field(lattice, 2), options).report;
      EXPECT_TRUE(report.converged);
      total += report.iterations;
    }
    return total;
  };
  EXPECT_LT(iterations(true), 1.1 * iterations(false));
}

TEST(Solve, ZeroAndNegativeMasses) {
  for (const double mass : {0.0, 1e-9, -0.1}) {
    const Problem problem(mass);
    problem.expect_solved(random_field(problem.lattice, 2), {.tolerance = 1e-12});
  }
}

TEST(Solve, ManySourcesEachMeetTheirOwnTolerance) {
  const Problem problem(0.5, {2, 2, 4, 4});
  const std::size_t length = 3 * problem.lattice.volume();
  Values b = oracle::random_numbers(14 * length, 1);
  for (std::size_t i = 0; i < length; ++i) {
    b[length + i] = 0;
    b[2 * length + i] *= 1e-20;
  }
  const auto result = solve(problem.dirac, to_field(problem.lattice, b, {.sources = 14}));
  const Values x = gather(result.solution);
  ASSERT_EQ(result.report.sources.size(), 14U);
  EXPECT_TRUE(result.report.converged);
  EXPECT_EQ(result.report.sources[1].iterations, 0);
  for (const int s : {0, 2, 11, 13}) {
    const auto one = [&](const Values& all) {
      return to_field(problem.lattice, {all.data() + s * length, all.data() + (s + 1) * length});
    };
    EXPECT_LE(problem.residual(one(x), one(b)), 1e-10) << "source " << s;
  }
}

TEST(Solve, ZeroSourceAndExactGuessTakeNoIterations) {
  const Problem problem(0.1);
  const FermionField zero(problem.lattice), x = random_field(problem.lattice, 2);
  for (const SolveResult& result : {solve(problem.dirac, zero), solve(problem.dirac, zero, x)}) {
    EXPECT_TRUE(result.report.converged);
    EXPECT_EQ(result.report.iterations, 0);
    EXPECT_EQ(result.report.true_residual, 0);
    EXPECT_EQ(norm2(result.solution)[0], 0);
  }
  FermionField b(problem.lattice);
  problem.dirac.apply(b, x);
  const SolveResult result = solve(problem.dirac, b, x);
  EXPECT_TRUE(result.report.converged);
  EXPECT_EQ(result.report.iterations, 0);
  EXPECT_EQ(difference(gather(result.solution), gather(x)), 0);
}

TEST(SolveAlone, TheScaleOfTheSourceDoesNotMatter) {
  const Problem problem(0.1);
  const Values b = gather(random_field(problem.lattice, 2));
  for (const SolvePrecision precision : all_solve_precisions) {
    const auto plain = solve(problem.dirac, to_field(problem.lattice, b), {.precision = precision});
    const Values x = gather(plain.solution);
    for (const double scale : {1e-30, 1e30, 1e-250, 1e250}) {
      const auto scaled = solve(problem.dirac, to_field(problem.lattice, combined(scale, b, 0, b)),
                                {.precision = precision});
      EXPECT_TRUE(scaled.report.converged);
      EXPECT_NEAR(scaled.report.iterations, plain.report.iterations, 3);
      EXPECT_LT(difference(gather(scaled.solution), combined(scale, x, 0, x)), 1e-8);
    }
  }
}

TEST(Solve, AnIterationLimitIsReportedWithTheTrueResidual) {
  const Problem problem(0.1);
  const FermionField b = random_field(problem.lattice, 2);
  for (const SolvePrecision precision : all_solve_precisions) {
    const auto result = solve(problem.dirac, b, {.max_iterations = 3, .precision = precision});
    EXPECT_FALSE(result.report.converged);
    EXPECT_EQ(result.report.reason, StopReason::iteration_limit);
    EXPECT_EQ(result.report.iterations, 3);
    EXPECT_NEAR(result.report.true_residual, problem.residual(result.solution, b), 1e-12);
  }
}

TEST(SolveAlone, AnImpossibleToleranceStagnates) {
  const Problem problem(0.1);
  const FermionField b = random_field(problem.lattice, 2);
  for (const SolvePrecision precision : all_solve_precisions) {
    const auto result = solve(problem.dirac, b, {.tolerance = 1e-20, .precision = precision});
    EXPECT_FALSE(result.report.converged);
    EXPECT_EQ(result.report.reason, StopReason::stagnated);
    EXPECT_LT(result.report.iterations, 2000);
    EXPECT_GT(result.report.true_residual, 1e-20);
    EXPECT_LT(problem.residual(result.solution, b), 1e-14);
  }
}

TEST(SolveAlone, ASingularOperatorGivesAFiniteFailure) {
  const Lattice lattice({4, 4, 4, 4});
  const Staggered dirac(GaugeField(lattice), {.mass = 0, .boundary = periodic_time});
  for (const SolvePrecision precision : all_solve_precisions) {
    const auto result = solve(dirac, point_source(dirac, {0, 0, 0, 0}),
                              {.max_iterations = 500, .precision = precision});
    EXPECT_FALSE(result.report.converged);
    EXPECT_TRUE(std::isfinite(result.report.true_residual));
    EXPECT_TRUE(std::isfinite(norm2(result.solution)[0]));
  }
}

TEST(Solve, BadInputOnOneRankStopsAll) {
  const Problem problem(0.1);
  Values values = oracle::random_numbers(6 * problem.lattice.volume(), 1);
  const FermionField b = to_field(problem.lattice, values, {.sources = 2});
  values.back() = std::nan("");
  const FermionField bad = to_field(problem.lattice, values, {.sources = 2});
  EXPECT_ERROR(solve(problem.dirac, bad), "source 1 holds a NaN");
  EXPECT_ERROR(solve(problem.dirac, b, bad), "guess 1 holds a NaN");
  EXPECT_ERROR(solve(problem.dirac, b, {.tolerance = 0}), "tolerance must be positive");
  EXPECT_ERROR(solve(problem.dirac, FermionField(make_lattice({8, 2, 2, 2}))),
               "different lattices");

  SolveOptions interrupted;
  if (rank() == ranks() - 1)
    interrupted.progress = [](int, double) -> Progress { throw Error("the caller gave up"); };
  EXPECT_ERROR(solve(problem.dirac, b, interrupted), "the caller gave up");
}

TEST(Solve, ACallbackSeesEveryIterationAndChangesNothing) {
  const Problem problem(0.3, {2, 2, 4, 4});
  const FermionField b = random_field(problem.lattice, 2, {.sources = 4, .sites = Sites::even});
  std::vector<int> seen;
  const auto note = [&](int iterations, double /*residual*/) {
    seen.push_back(iterations);
    return Progress::go_on;
  };
  const auto watched = solve(problem.dirac, b, {.progress = note});
  EXPECT_EQ(difference(gather(watched.solution), gather(solve(problem.dirac, b).solution)), 0);
  ASSERT_EQ(std::ssize(seen), watched.report.iterations);
  for (int i = 0; i < std::ssize(seen); ++i) EXPECT_EQ(seen[i], i + 1);

  seen.clear();
  const auto seldom = solve(problem.dirac, b, {.progress = note, .progress_every = 7});
  EXPECT_EQ(gather(seldom.solution), gather(watched.solution));
  ASSERT_EQ(std::ssize(seen), watched.report.iterations / 7);
  for (int i = 0; i < std::ssize(seen); ++i) EXPECT_EQ(seen[i], 7 * (i + 1));
}

TEST(Solve, ACallbackOnOneRankStopsEveryMethodAndKeepsItsWork) {
  const Problem problem(0.5, {2, 2, 4, 4});
  const FermionField b = random_field(problem.lattice, 2, {.sources = 13});
  for (const Solver solver : {Solver::cg, Solver::bicgstab, Solver::gcr}) {
    SolveOptions options{.solver = solver};
    if (rank() == ranks() - 1) {
      options.progress = [](int done, double) {
        return done < 4 ? Progress::go_on : Progress::stop;
      };
    }
    const SolveReport report = solve(problem.dirac, b, options).report;
    EXPECT_EQ(report.reason, StopReason::interrupted);
    EXPECT_EQ(report.iterations, 4);
    EXPECT_LT(report.sources[0].true_residual, 0.5);
    EXPECT_EQ(report.sources[12].iterations, 0);
    EXPECT_EQ(report.sources[12].reason, StopReason::interrupted);
  }
}

TEST(Solve, SourcesThatFinishEarlyDropOutWithoutDisturbingTheRest) {
  const Problem problem(0.2, {2, 2, 4, 4});
  const FermionField x = random_field(problem.lattice, 2, {.sources = 8});
  FermionField b = x;
  problem.dirac.apply(b, x);
  // The better its guess, the sooner a source is done.
  const std::array errors{1e-9, 1e-3, 1e-9, 1e-7, 1e-5, 1e-9, 1e-7, 1.0};
  const Values exact = gather(x), noise = oracle::random_numbers(exact.size(), 3);
  Values guess = exact;
  for (std::size_t i = 0; i < guess.size(); ++i)
    guess[i] += errors[8 * i / guess.size()] * noise[i];
  int turn = 0;
  for (const Solver solver : {Solver::cg, Solver::cg, Solver::cg, Solver::bicgstab, Solver::gcr}) {
    SCOPED_TRACE(++turn);
    const auto result = solve(problem.dirac, b, to_field(problem.lattice, guess, {.sources = 8}),
                              {.solver = solver, .precision = all_solve_precisions[turn % 3]});
    EXPECT_TRUE(result.report.converged);
    EXPECT_LT(difference(gather(result.solution), exact), 1e-8);
    EXPECT_LT(3 * result.report.sources[0].iterations, result.report.sources[7].iterations);
  }
}

// A GPU's hop makes the sums of CG if the lattice has no halo, and 16 bits put off its steps.
TEST(Solve, CgCutShortAtAnyIterationHasTakenTheStepsOfTheTextbook) {
  const Problem problem(0.05, {4, 4, 2, 2});
  const FieldShape shape{.sources = 6, .sites = Sites::even};
  const FermionField b = random_field(problem.lattice, 2, shape);
  FermionField x(problem.lattice, shape), r = b, p = b, ap = b;
  for (int iterations = 1; iterations <= 6; ++iterations) {
    problem.dirac.apply_schur(ap, p);
    for (int s = 0; s < shape.sources; ++s) {
      auto xs = sources_of(x, s), rs = sources_of(r, s), ps = sources_of(p, s);
      const double before = norm2(rs)[0], alpha = before / dot(ps, sources_of(ap, s))[0].real();
      axpby(2 * problem.dirac.mass() * alpha, ps, 1, xs);
      axpby(-alpha, sources_of(ap, s), 1, rs);
      axpby(1, rs, norm2(rs)[0] / before, ps);
    }
    const auto stop = [&](int done, double) {
      return done < iterations ? Progress::go_on : Progress::stop;
    };
    for (const SolvePrecision precision : all_solve_precisions) {
      FermionField even(problem.lattice, shape);
      const bool is_stopped = iterations % 2 == 0;
      SolveOptions options{.max_iterations = is_stopped ? 100 : iterations, .precision = precision};
      if (is_stopped) options.progress = stop;
      copy(even, solve(problem.dirac, b, options).solution);
      EXPECT_LT(difference(gather(even), gather(x)),
                precision == SolvePrecision::double_only ? 1e-13 : 1e-3)
          << iterations;
    }
  }
}

TEST(Solve, InterleavedSolvesRepeatBitForBit) {
  const Problem first(0.3), second(0.4, {2, 4, 2, 4});
  const FermionField b = random_field(first.lattice, 2);
  const Values b_before = gather(b);
  const SolveOptions options{.precision = SolvePrecision::double_half};
  const auto alone = solve(first.dirac, b, options);
  second.expect_solved(random_field(second.lattice, 3), options);
  const StaggeredOperator heavier = first.dirac.with_mass(1);
  EXPECT_LT(solve(heavier, b, options).report.iterations, alone.report.iterations);
  const auto again = solve(heavier.with_mass(0.3), b, options);
  EXPECT_EQ(again.report.iterations, alone.report.iterations);
  EXPECT_EQ(difference(gather(again.solution), gather(alone.solution)), 0);
  EXPECT_EQ(difference(gather(b), b_before), 0);
}

}  // namespace
}  // namespace plaqos::test
