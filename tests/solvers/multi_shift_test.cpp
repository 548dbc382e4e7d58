#include <gtest/gtest.h>

#include <plaqos/operators/detail/dirac.hpp>
#include <plaqos/solvers/detail/krylov.hpp>

#include "oracle/staggered.hpp"
#include "support/reference.hpp"
#include "support/support.hpp"

namespace plaqos::test {
namespace {

using enum SolvePrecision;
using oracle::combined;

/// A one-link operator on rough links, and its twin in the oracle.
struct System {
  explicit System(double mass, const Coordinates& at_least = {4, 2, 6, 6})
      : lattice(make_lattice(at_least)),
        links{oracle::random_su3(4 * lattice.volume(), 1), {}},
        dirac(to_gauge(lattice, links.fat), {.mass = mass}) {}

  FermionField source(Sites sites = Sites::even, int sources = 1) const {
    return random_field(lattice, 2, {.sources = sources, .sites = sites});
  }

  /// Expects each residual in the report to be the true one, and returns them.
  std::vector<double> residuals(const SolveResult& result, const FermionField& source,
                                const std::vector<double>& shifts) const {
    const oracle::Box box{lattice.extents()};
    const auto hop = [&](const Values& v) {
      return oracle::staggered_hop(box, links, antiperiodic_time, v);
    };
    const auto part = [&](const Values& all, std::size_t k) {
      const auto first = all.begin() + 3 * box.volume() * k;
      return Values(first, first + 3 * box.volume());
    };
    const Values b = gather(source), x = gather(result.solution), hopped = hop(hop(x));
    std::vector<double> sizes(source.shape().sources * shifts.size());
    for (std::size_t k = 0; k < sizes.size(); ++k) {
      const double diagonal = 4 * dirac.mass() * dirac.mass() + shifts[k % shifts.size()];
      const Values own_b = part(b, k / shifts.size());
      const Values product = combined(diagonal, part(x, k), -1, part(hopped, k));
      sizes[k] = oracle::norm(combined(1, own_b, -1, product)) / oracle::norm(own_b);
      // Two computations of a residual differ by the rounding of A x, and |D²| is at most 64.
      const double noise = 1e-15 * (1 + 64 * oracle::norm(part(x, k)) / oracle::norm(own_b));
      EXPECT_NEAR(result.report.sources.at(k).true_residual, sizes[k], noise);
    }
    return sizes;
  }

  SolveResult expect_solved(const FermionField& source, const std::vector<double>& shifts,
                            const MultiShiftOptions& options = {}) const {
    SolveResult result = solve_multi_shift(dirac, source, shifts, options);
    EXPECT_TRUE(result.report.converged);
    for (const double size : residuals(result, source, shifts)) EXPECT_LE(size, options.tolerance);
    return result;
  }

  Lattice lattice;
  oracle::StaggeredLinks links;
  Staggered dirac;
};

TEST(MultiShift, SolvesEachShiftOfEachSourceOnEitherParity) {
  const System system(1, {4, 2, 2, 6});
  system.expect_solved(system.source(Sites::odd, 2), {9, -1, 40}, {.precision = double_only});
  system.expect_solved(system.source(), {9, 0}, {.precision = double_half});
}

TEST(MultiShiftAlone, CanEndWithTheSharedIterations) {
  const System system(0.3, {4, 2, 2, 6});
  const std::vector<double> shifts{2, 0, 0.1};
  FermionField source = system.source(Sites::even, 2);
  axpby(0, sources_of(source, 1), 0, sources_of(source, 1));
  const SolveResult exact = solve_multi_shift(system.dirac, source, shifts, {.tolerance = 1e-13});
  MultiShiftOptions options{.tolerance = 1e-8, .residuals = ShiftResiduals::iterated};
  for (const SolvePrecision precision : all_solve_precisions) {
    options.precision = precision;
    const auto [x, report] = solve_multi_shift(system.dirac, source, shifts, options);
    EXPECT_TRUE(report.converged);
    EXPECT_TRUE(std::isnan(report.true_residual));
    EXPECT_LT(report.sources[0].iterations, report.sources[1].iterations);
    EXPECT_LT(difference(gather(x), gather(exact.solution)),
              precision == double_only ? 1e-7 : 1e-5);
  }
  options.max_iterations = 5;
  EXPECT_EQ(solve_multi_shift(system.dirac, source, shifts, options).report.reason,
            StopReason::iteration_limit);
}

TEST(MultiShiftAlone, TakesBothParitiesAndAPositiveOperatorOfTheCallers) {
  const System system(0.3, {4, 2, 2, 6});
  const std::vector<double> shifts{2, 0, 0.1};
  system.expect_solved(system.source(Sites::all), shifts);
  const CustomOperator own(
      system.lattice,
      [&](FermionField& out, const FermionField& in) { system.dirac.apply_schur(out, in); },
      {.sites = Sites::even, .spectrum = Spectrum::positive});
  const SolveResult result = solve_multi_shift(own, system.source(), shifts);
  for (const double size : system.residuals(result, system.source(), shifts))
    EXPECT_LE(size, 1e-10);
  EXPECT_NEAR(result.report.iterations,
              system.expect_solved(system.source(), shifts).report.iterations, 2);
}

TEST(MultiShift, NanOnOneRankStopsAll) {
  const System system(1, {2, 2, 2, 2});
  Values b = gather(system.source());
  b.back() = std::nan("");
  EXPECT_ERROR(
      solve_multi_shift(system.dirac, to_field(system.lattice, b, {.sites = Sites::even}), {0, 1}),
      "source 0 holds a NaN");
  if (ranks() == 1) return;
  EXPECT_ERROR(solve_multi_shift(system.dirac, system.source(), {0, 1.0 * rank()}), "every rank");
  EXPECT_ERROR(solve_multi_shift(system.dirac, system.source(), std::vector<double>(1 + rank())),
               "every rank");
}

TEST(MultiShiftAlone, WideUnsortedRepeatedShiftsEachMeetTheirResidual) {
  const System system(0);
  const std::vector<double> shifts{0.3, 1e3, 1e-6, 1e-2, 0.3, 1e-4, 10};
  for (const SolvePrecision precision : {automatic, double_only, double_single, double_half}) {
    SCOPED_TRACE(static_cast<int>(precision));
    const std::vector<SourceReport> reports =
        system.expect_solved(system.source(), shifts, {.precision = precision}).report.sources;
    EXPECT_EQ(reports[0].iterations, reports[4].iterations);
    EXPECT_LT(reports[1].iterations, reports[6].iterations);
    EXPECT_LT(reports[6].iterations, reports[0].iterations);
    EXPECT_LT(reports[0].iterations, reports[2].iterations);
  }
}

// Refinement would repair a wrong recurrence, but not at no cost.
TEST(MultiShiftAlone, SharedIterationsAreThoseOfEachShiftAlone) {
  const System system(0.3);
  std::vector<double> shifts(40);
  for (int k = 0; k < 40; ++k) shifts[k] = 0.02 * k * k;
  for (const SolvePrecision precision : all_solve_precisions) {
    const MultiShiftOptions options{.tolerance = precision == double_only ? 1e-10 : 1e-4,
                                    .precision = precision};
    const SolveReport together = system.expect_solved(system.source(), shifts, options).report;
    for (const int k : {0, 5, 33, 39}) {
      const SolveReport alone =
          solve_multi_shift(system.dirac, system.source(), {shifts[k]}, options).report;
      EXPECT_NEAR(together.sources[k].iterations, alone.iterations, 1) << k;
    }
  }
}

// A later round would repair wrong coefficients, so CG itself is called.
TEST(MultiShiftAlone, CgWithAShiftForEachSourceIsCgOnEachShiftedOperator) {
  const System system(0.3, {4, 2, 2, 6});
  const auto a = system.dirac.implementation().schur_form(Sites::even);
  const std::vector<double> shifts{5, 0, 0.3, 300};
  const FermionField b = system.source(Sites::even, 4);
  for (const Precision precision : {Precision::float64, Precision::float32, Precision::fixed16}) {
    FermionField x(system.lattice, b.shape()), y = x;
    const detail::KrylovGoal goal{std::vector(4, 1e-10), std::vector(4, 1000), precision};
    const detail::KrylovResult mixed =
        detail::conjugate_gradient({.a = *a, .y = x.span(), .c = b.span(), .shifts = shifts}, goal);
    for (int k = 0; k < 4; ++k) {
      const detail::KrylovResult alike =
          detail::conjugate_gradient({detail::Shifted(*a, shifts[k]), y.span(), b.span()}, goal);
      EXPECT_NEAR(mixed.iterations[k], alike.iterations[k], 1 + 0.03 * alike.iterations[k]) << k;
      EXPECT_LT(difference(gather(sources_of(x, k)), gather(sources_of(y, k))), 1e-9);
    }
  }
}

TEST(MultiShiftAlone, RefinesMoreShiftsThanABatchHolds) {
  const System system(0.2, {4, 2, 2, 6});
  std::vector<double> shifts(15);
  for (int k = 0; k < 15; ++k) shifts[k] = 0.01 * (k * 7 % 15);
  system.expect_solved(system.source(Sites::even, 2), shifts, {.precision = double_half});
}

TEST(MultiShiftAlone, ZeroSourceGivesZeroAtOnce) {
  const System system(0.1);
  for (const SolvePrecision precision : all_solve_precisions) {
    const auto [x, report] =
        solve_multi_shift(system.dirac, FermionField(system.lattice, {.sites = Sites::even}),
                          {1, 0}, {.precision = precision});
    EXPECT_TRUE(report.converged);
    EXPECT_EQ(report.iterations, 0);
    EXPECT_EQ(report.true_residual, 0);
    EXPECT_EQ(norm2(x), std::vector<double>(2));
  }
}

TEST(MultiShiftAlone, ScaleOfTheSourceDoesNotMatter) {
  const System system(0.2);
  const int iterations = system.expect_solved(system.source(), {0, 1}).report.iterations;
  for (const double scale : {1e-30, 1e30}) {
    FermionField source = system.source();
    axpby(scale, source, 0, source);
    EXPECT_NEAR(system.expect_solved(source, {0, 1}).report.iterations, iterations, 10);
  }
}

TEST(MultiShiftAlone, SaysWhyItStoppedShort) {
  const System system(0.2);
  const std::vector<double> shifts{1e12, 0};
  for (const SolvePrecision precision : all_solve_precisions) {
    const SolveResult capped = solve_multi_shift(system.dirac, system.source(), shifts,
                                                 {.max_iterations = 3, .precision = precision});
    EXPECT_FALSE(capped.report.converged);
    EXPECT_EQ(capped.report.sources[0].reason, StopReason::converged);
    EXPECT_EQ(capped.report.sources[1].reason, StopReason::iteration_limit);
    EXPECT_EQ(capped.report.iterations, 3);
    EXPECT_GT(system.residuals(capped, system.source(), shifts)[1], 1e-3);

    const SolveResult strict = solve_multi_shift(system.dirac, system.source(), {0, 1},
                                                 {.tolerance = 1e-20, .precision = precision});
    EXPECT_EQ(strict.report.reason, StopReason::stagnated);
    EXPECT_LT(system.residuals(strict, system.source(), {0, 1})[0], rounding(Precision::float64));
  }
}

TEST(MultiShift, OneRanksCallbackStopsItInEitherPhase) {
  const System system(1, {4, 2, 2, 6});
  const FermionField source = system.source(Sites::even, 2);
  const std::vector<double> shifts{1, 0};
  // The shared iterations end after about 17.
  for (const int last : {5, 22}) {
    int calls = 0;
    MultiShiftOptions options;
    if (rank() == ranks() - 1) {
      options.progress = [&](int iterations, double /*residual*/) {
        EXPECT_EQ(iterations, ++calls);
        EXPECT_LE(iterations, last);
        return iterations < last ? Progress::go_on : Progress::stop;
      };
    }
    const SolveResult result = solve_multi_shift(system.dirac, source, shifts, options);
    for (const SourceReport& report : result.report.sources) {
      EXPECT_EQ(report.reason, StopReason::interrupted);
    }
    const std::vector<double> residuals = system.residuals(result, source, shifts);
    EXPECT_LT(residuals[0], last == 5 ? 0.1 : 1e-6);
    EXPECT_GE(result.report.sources[2].iterations, 5);  // the sources advance together
  }
}

TEST(MultiShiftAlone, SingularShiftFailsWithoutHarmToTheOthers) {
  // On periodic unit links a constant field is a zero mode.
  const Lattice lattice = make_lattice({4, 2, 2, 2});
  const Staggered dirac(GaugeField(lattice), {.boundary = periodic_time});
  const FermionField source =
      to_field(lattice, Values(3 * lattice.volume(), 1), {.sites = Sites::even});
  const auto [x, report] = solve_multi_shift(dirac, source, {2, 0}, {.max_iterations = 200});
  EXPECT_EQ(report.sources[0].reason, StopReason::converged);
  EXPECT_NEAR(norm2(x)[0], norm2(source)[0] / 4, 1e-8);
  EXPECT_NE(report.sources[1].reason, StopReason::converged);
  EXPECT_GT(report.sources[1].true_residual, 0.5);
}

TEST(MultiShiftAlone, RefusesBadInput) {
  const System system(0.5, {2, 2, 2, 2});
  const FermionField b = system.source();
  EXPECT_ERROR(solve_multi_shift(system.dirac, b, {}), "1 to 1024 shifts, not 0");
  EXPECT_ERROR(solve_multi_shift(system.dirac, b, std::vector<double>(1025)), "not 1025");
  EXPECT_ERROR(solve_multi_shift(system.dirac, b, {0, NAN}), "each shift must be finite");
  EXPECT_ERROR(solve_multi_shift(system.dirac, b, {0, -1.5}), "the shift -1.5 makes");
  EXPECT_ERROR(solve_multi_shift(system.dirac, b, {0}, {.tolerance = 0}), "must be positive");
  EXPECT_ERROR(solve_multi_shift(system.dirac, b, {0}, {.max_iterations = -1}), "negative");
  const CustomOperator one_way(system.lattice,
                               [](FermionField& out, const FermionField& in) { copy(out, in); });
  EXPECT_ERROR(solve_multi_shift(one_way, system.source(Sites::all), {0}), "has an adjoint");
  EXPECT_ERROR(solve_multi_shift(system.dirac, System(1, {4, 2, 2, 2}).source(), {0}),
               "the operator and the source");
}

TEST(MultiShiftReference, GivesMilcsForceVectors) {
  SKIP_WITHOUT_REFERENCE();
  const Coordinates extents{4, 4, 4, 4};
  const Lattice lattice(extents, MPI_COMM_WORLD, options_for(extents));
  const Hisq dirac(to_gauge(lattice, reference_array("milc/x4y4z4t4/thin_links.npy")), {});
  const FermionField phi =
      to_field(lattice, reference_array("milc/x4y4z4t4/force_phi.npy"), {.sites = Sites::even});
  const Values expected = oracle::on_parity(oracle::Box{extents},
                                            reference_array("milc/x4y4z4t4/force_vectors.npy"), 0);
  for (const SolvePrecision precision : all_solve_precisions) {
    const SolveResult result = solve_multi_shift(dirac, phi, {0.01, 0.16, 1.44},
                                                 {.tolerance = 1e-12, .precision = precision});
    EXPECT_LT(difference(gather(result.solution), expected), 1e-10);
  }
}

TEST(MultiShift, EachShiftHasItsOwnTolerance) {
  const Staggered dirac(hot_gauge(make_lattice()), {0.1});
  FermionField b = random_field(dirac.lattice(), 2, {.sources = 3, .sites = Sites::even});
  sources_of(b, 1) = FermionField(dirac.lattice(), {.sites = Sites::even});
  const std::vector<double> shifts{0.5, 0, 3}, tolerances{1e-11, 1e-3, 1e-6};
  const SolveResult result = solve_multi_shift(dirac, b, shifts, {.tolerances = tolerances});
  EXPECT_TRUE(result.report.converged);
  for (int k = 0; k < 9; ++k) {
    const FermionField x = sources_of(result.solution, k);
    FermionField image = x;
    dirac.apply_schur(image, x);
    axpby(shifts[k % 3], x, 1, image);
    axpby(-1, sources_of(b, k / 3), 1, image);
    EXPECT_LE(std::sqrt(norm2(image)[0]), tolerances[k % 3] * std::sqrt(norm2(b)[k / 3])) << k;
  }
  EXPECT_LT(result.report.iterations,
            0.6 * solve_multi_shift(dirac, b, shifts, {1e-11}).report.iterations);
  EXPECT_ERROR(solve_multi_shift(dirac, b, shifts, {.tolerances = {1e-3}}), "3 shifts, but 1");
  EXPECT_ERROR(solve_multi_shift(dirac, b, {0}, {.tolerances = {0}}), "must be positive");
}

}  // namespace
}  // namespace plaqos::test
