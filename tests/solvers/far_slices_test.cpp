// Heavy quarks, whose propagators fall by more orders than any tolerance has.

#include <gtest/gtest.h>

#include "oracle/staggered.hpp"
#include "support/wilson.hpp"

namespace plaqos::test {
namespace {

using oracle::combined;
using Map = std::function<Values(const Values&)>;

/// Richardson's iteration for an M near `diagonal`. It takes no sum over the lattice, so each
/// slice has rounding errors of its own size only.
Values plain_solution(const Map& m, double diagonal, const Values& b, int steps) {
  Values x(b.size());
  for (int k = 0; k < steps; ++k) x = combined(1, x, 1 / diagonal, combined(1, b, -1, m(x)));
  return x;
}

/// The largest error of a time slice of one source, relative to that slice.
double slice_error(const FermionField& solution, const Values& expected) {
  const Values actual = gather(solution);
  const std::size_t length = actual.size() / solution.lattice().extents()[3];
  double worst = 0;
  for (std::size_t first = 0; first < actual.size(); first += length) {
    const auto slice = [&](const Values& all) { return Values(&all[first], &all[first] + length); };
    worst = std::max(worst, difference(slice(actual), slice(expected)));
  }
  return worst;
}

FermionField one_point(const DiracOperator& dirac, int t = 0) {
  return sources_of(point_source(dirac, {0, 0, 0, t}), 0);
}

void expect_right(const SolveResult& result, const Values& expected) {
  EXPECT_TRUE(result.report.converged) << describe(result.report.reason);
  EXPECT_LE(result.report.slice_residual, slice_tolerance(1e-10));
  EXPECT_LT(slice_error(result.solution, expected), 1e-8);
}

struct HeavyWilson {
  HeavyWilson(const WilsonOptions& options, int slices, int steps)
      : gauge(random_gauge(make_lattice({2, 2, 2, slices}), 1, 0.3)),
        dirac(gauge, options),
        b(one_point(dirac)),
        expected(plain_solution(oracle::WilsonMatrix({gauge.lattice().extents()}, gather(gauge),
                                                     parameters_of(options)),
                                0.5 / options.kappa, gather(b), steps)) {}

  GaugeField gauge;
  Wilson dirac;
  FermionField b;
  Values expected;
};

TEST(FarSlices, AreRightOnAnyGrid) {
  const HeavyWilson quark({.kappa = 0.002, .csw = 1}, 24, 25);
  expect_right(solve(quark.dirac, quark.b), quark.expected);

  const SolveResult rough = solve(quark.dirac, quark.b, {.accuracy = Accuracy::whole_lattice});
  EXPECT_TRUE(rough.report.converged);
  EXPECT_GT(rough.report.slice_residual, 0.1);
  EXPECT_GT(slice_error(rough.solution, quark.expected), 0.1);
}

TEST(FarSlicesAlone, AreRightWithEveryMethodPrecisionAndOperator) {
  const HeavyWilson quark({.kappa = 0.03, .csw = 1.2, .mu = 0.5}, 48, 70);
  for (const SolvePrecision precision : all_solve_precisions) {
    for (const Solver solver : {Solver::cg, Solver::bicgstab, Solver::gcr, Solver::multigrid}) {
      SCOPED_TRACE(10 * static_cast<int>(solver) + static_cast<int>(precision));
      expect_right(solve(quark.dirac, quark.b, {.solver = solver, .precision = precision}),
                   quark.expected);
    }
  }
  const auto scaled = [&](FermionField& out, const FermionField& in) {
    quark.dirac.apply(out, in);
    axpby(1e6, out, 0, out);
  };
  expect_right(solve(CustomOperator(quark.b.lattice(), scaled, {FermionKind::wilson}), quark.b),
               combined(1e-6, quark.expected, 0, quark.expected));
  expect_right(solve(quark.dirac, quark.b, random_field(quark.b.lattice(), 1, quark.b.shape())),
               quark.expected);
}

TEST(FarSlicesAlone, AreRightAsFarAsADoubleReaches) {
  const HeavyWilson near_the_end({.kappa = 1e-6}, 88, 50);
  expect_right(solve(near_the_end.dirac, near_the_end.b), near_the_end.expected);
  const Wilson past_it(GaugeField(make_lattice({2, 2, 2, 128})), {.kappa = 1e-6});
  EXPECT_TRUE(solve(past_it, one_point(past_it)).report.converged);
}

TEST(FarSlicesAlone, AreRightForHisqAndForEachShift) {
  const Lattice lattice = make_lattice({2, 2, 2, 64});
  const ImprovedLinks links = hisq_links(random_gauge(lattice, 1, 0.3), -0.9);
  const ImprovedStaggered dirac(links, {.mass = 8});
  const oracle::StaggeredLinks plain{gather(links.fat_links), gather(links.long_links)};
  const auto hop = [&](const Values& v) {
    return oracle::staggered_hop({lattice.extents()}, plain, antiperiodic_time, v);
  };
  const FermionField b = one_point(dirac, 6);
  expect_right(solve(dirac, b),
               plain_solution([&](const Values& v) { return combined(16, v, 1, hop(v)); }, 16,
                              gather(b), 90));

  FermionField even(lattice, {.sites = Sites::even});
  copy(even, b);
  const std::vector<double> shifts{1e4, 0};
  const auto [x, report] = solve_multi_shift(dirac, even, shifts);
  for (int k = 0; k < 2; ++k) {
    const Map shifted = [&](const Values& v) {
      return combined(256 + shifts[k], v, -1, hop(hop(v)));
    };
    expect_right({sources_of(x, k), report},
                 plain_solution(shifted, 256 + shifts[k], gather(b), 45));
  }
}

TEST(FarSlicesAlone, CostNothingWhereTheFirstSolveIsGood) {
  const Hisq dirac(random_gauge(make_lattice({4, 4, 4, 8}), 1, 0.3), {.mass = 0.05});
  for (const FermionField& b : {one_point(dirac), random_field(dirac.lattice(), 1)}) {
    EXPECT_EQ(gather(solve(dirac, b).solution),
              gather(solve(dirac, b, {.accuracy = Accuracy::whole_lattice}).solution));
  }
}

TEST(FarSlicesAlone, OnesThatVanishAreNoObstacle) {
  // On unit links, paths cancel on whole slices.
  for (const double mass : {0.0, 0.3}) {
    const Staggered free(GaugeField(make_lattice({2, 2, 2, 8})), {.mass = mass});
    EXPECT_TRUE(solve(free, one_point(free)).report.converged) << mass;
  }
  const Wilson dirac(random_gauge(make_lattice({2, 2, 2, 16}), 1, 0.3), clover);
  const FermionField x = one_point(dirac);
  FermionField b = x;
  dirac.apply(b, x);
  const SolveResult result = solve(dirac, b);
  EXPECT_TRUE(result.report.converged);
  EXPECT_LT(difference(gather(result.solution), gather(x)), 1e-9);
}

TEST(FarSlicesAlone, OnesThatAnOperatorDrownsAreReported) {
  const HeavyWilson quark({.kappa = 0.002}, 48, 0);
  const FermionField everywhere = random_field(quark.b.lattice(), 1, quark.b.shape());
  // Adding a field and taking it off again leaves rounding errors on every slice.
  const auto noisy = [&](FermionField& out, const FermionField& in) {
    quark.dirac.apply(out, in);
    const double size = std::sqrt(norm2(in)[0]);
    axpby(size, everywhere, 1, out);
    axpby(-size, everywhere, 1, out);
  };
  const SolveReport report =
      solve(CustomOperator(quark.b.lattice(), noisy, {FermionKind::wilson}), quark.b).report;
  EXPECT_FALSE(report.converged);
  EXPECT_LE(report.true_residual, 1e-10);
}

TEST(FarSlicesAlone, ALimitReachedOnTheWayIsNotConvergence) {
  const HeavyWilson quark({.kappa = 0.002}, 24, 0);
  const int first =
      solve(quark.dirac, quark.b, {.accuracy = Accuracy::whole_lattice}).report.iterations;
  const SolveReport report = solve(quark.dirac, quark.b, {.max_iterations = first + 1}).report;
  EXPECT_EQ(report.reason, StopReason::iteration_limit);
  EXPECT_LE(report.true_residual, 1e-10);
}

}  // namespace
}  // namespace plaqos::test
