#include <gtest/gtest.h>

#include <numbers>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/operators/detail/dirac.hpp>
#include <plaqos/solvers/detail/krylov.hpp>

#include "support/wilson.hpp"

namespace plaqos::test {
namespace {

using oracle::combined;

constexpr Coordinates tiny{2, 2, 2, 4};
constexpr std::array krylov_solvers{Solver::cg, Solver::bicgstab, Solver::gcr};

// An operator, and its oracle.
struct Problem {
  Problem(const GaugeField& gauge, const WilsonOptions& options)
      : lattice(gauge.lattice()),
        dirac(gauge, options),
        matrix({lattice.extents()}, gather(gauge), parameters_of(options)) {}
  explicit Problem(const WilsonOptions& options, const Coordinates& extents = {4, 2, 4, 4})
      : Problem(random_gauge(make_lattice(extents), 1, 0.3), options) {}

  FermionField source(Sites sites = Sites::all) const {
    return random_field(lattice, 2, {dirac.kind(), 1, sites});
  }

  // The worst of any source.
  double residual(const FermionField& x, const FermionField& b) const {
    const Values bs = gather(b);
    const Values rs = combined(1, bs, -1, matrix(gather(x)));
    const std::size_t length = bs.size() / b.shape().sources;
    double worst = 0;
    for (std::size_t first = 0; first < bs.size(); first += length) {
      const auto size = [&](const Values& all) {
        return oracle::norm({all.data() + first, all.data() + first + length});
      };
      if (size(rs) != 0 && !(size(rs) <= worst * size(bs))) worst = size(rs) / size(bs);
      if (std::isnan(worst)) return HUGE_VAL;
    }
    return worst;
  }

  // Checks the solve and its report against the oracle.
  SolveResult expect_solved(const FermionField& b, const SolveOptions& options) const {
    SCOPED_TRACE(name_of(dirac.options()) + ", solver " +
                 std::to_string(static_cast<int>(options.solver)) + ", precision " +
                 std::to_string(static_cast<int>(options.precision)));
    SolveResult result = solve(dirac, b, options);
    EXPECT_TRUE(result.report.converged) << describe(result.report.reason);
    const double actual = residual(result.solution, b);
    EXPECT_LE(actual, options.tolerance);
    EXPECT_NEAR(result.report.true_residual, actual, 0.05 * actual + 1e-14);
    return result;
  }

  Lattice lattice;
  Wilson dirac;
  oracle::WilsonMatrix matrix;
};

template <class Action>
void for_each_method(const Action& action) {
  for (const Solver solver : krylov_solvers) {
    for (const SolvePrecision precision : all_solve_precisions) {
      action(SolveOptions{.solver = solver, .precision = precision});
    }
  }
}

TEST(WilsonSolve, EachMethodOnAnyGrid) {
  const Problem problem(twisted_clover, tiny);
  for (int k = 0; k < 3; ++k) {
    problem.expect_solved(problem.source(),
                          {.solver = krylov_solvers[k], .precision = all_solve_precisions[2 - k]});
  }
  const Problem pair(with(doublet, &WilsonOptions::schur_form, SchurForm::symmetric), tiny);
  pair.expect_solved(pair.source(Sites::odd), {});
}

// With a GPU's shapes the last hop leaves CG's sums, unless the lattice has a halo.
TEST(WilsonSolve, SumsInsideTheHopGiveTheSameSteps) {
  for (const SchurForm form : {SchurForm::asymmetric, SchurForm::symmetric}) {
    const auto after_three_steps = [&](int halos, int sources) {
      const Lattice lattice = lattice_with_halos({4, 2, 2, 8}, halos);
      const Wilson dirac(random_gauge(lattice, 1, 0.3),
                         with(twisted_clover, &WilsonOptions::schur_form, form));
      SolveOptions options{.solver = Solver::cg, .precision = SolvePrecision::double_half};
      options.max_iterations = 3;
      return solve(dirac, random_field(lattice, 2, {dirac.kind(), sources}), options)
          .solution.export_sites();
    };
    for (const int sources : {3, 10}) {
      EXPECT_LT(difference(after_three_steps(0, sources), after_three_steps(1, sources)),
                3 * rounding(Precision::fixed16));
    }
  }
}

TEST(WilsonSolveAlone, EveryActionMethodAndPrecision) {
  for (const WilsonOptions& action : all_wilson_actions) {
    const Problem problem(action);
    for_each_method([&](SolveOptions options) {
      options.tolerance = 1e-12;
      problem.expect_solved(problem.source(), options);
    });
  }
}

TEST(WilsonSolveAlone, EverySchurSolveAgreesWithTheFullOne) {
  for (const WilsonOptions& action : {plain_wilson, twisted_clover, doublet}) {
    for (const SchurForm form : {SchurForm::asymmetric, SchurForm::symmetric}) {
      const Problem problem(with(action, &WilsonOptions::schur_form, form));
      for (const Sites sites : {Sites::even, Sites::odd, Sites::all}) {
        const FermionField b = problem.source(sites);
        FermionField everywhere(problem.lattice, {problem.dirac.kind()}), x = everywhere;
        copy(everywhere, b);
        const detail::KrylovResult unreduced = detail::conjugate_gradient(
            {problem.dirac.implementation(), x.span(), everywhere.span()},
            {{1e-11}, {1000}, Precision::float64});
        const SolveResult reduced = problem.expect_solved(b, {1e-12, 1000, Solver::cg});
        EXPECT_LT(difference(gather(reduced.solution), gather(x)), 1e-10);
        EXPECT_LT(reduced.report.iterations, unreduced.iterations[0]);
      }
    }
  }
}

TEST(WilsonSolveAlone, FreePropagator) {
  // S(p) = (m(p) - i mu gamma_5 - i sum gamma sin p) / (m(p)² + mu² + sum sin² p)
  const Lattice lattice({4, 2, 6, 4});
  const oracle::Box box{lattice.extents()};
  const double mass = 0.3, mu = 0.1;
  const oracle::Number i{0, 1};
  Values expected(144 * box.volume());
  for (int mode = 0; mode < box.volume(); ++mode) {
    std::array<double, 4> p{};
    double m = mass, denominator = mu * mu;
    oracle::SpinMatrix numerator{};
    for (int d = 0; d < 4; ++d) {
      p[d] = std::numbers::pi * (2 * box.coordinates(mode)[d] + (d == 3 ? 1 : 0)) / box.extents[d];
      m += 1 - std::cos(p[d]);
      denominator += std::pow(std::sin(p[d]), 2);
      for (int k = 0; k < 16; ++k) numerator[k] -= i * std::sin(p[d]) * oracle::chiral_gammas[d][k];
    }
    for (int spin = 0; spin < 4; ++spin) numerator[5 * spin] += m - i * (spin < 2 ? mu : -mu);
    for (int site = 0; site < box.volume(); ++site) {
      const Coordinates x = box.coordinates(site);
      const oracle::Number wave = std::polar(1 / (denominator + m * m) / box.volume(),
                                             p[0] * x[0] + p[1] * x[1] + p[2] * x[2] + p[3] * x[3]);
      for (int source = 0; source < 12; ++source) {
        for (int spin = 0; spin < 4; ++spin) {
          expected[(source * box.volume() + site) * 12 + 3 * spin + source % 3] +=
              wave * numerator[4 * spin + source / 3];
        }
      }
    }
  }
  const Wilson dirac(GaugeField(lattice), {.kappa = 1 / (2 * mass + 8), .csw = 1, .mu = mu});
  const SolveResult result = solve(dirac, point_source(dirac, {0, 0, 0, 0}), {.tolerance = 1e-13});
  EXPECT_LT(difference(gather(result.solution), expected), 1e-12);
}

TEST(WilsonSolveAlone, BiCgStabSurvivesBreakdownOnAPointSource) {
  // No path of two hops returns to its start, and paths around a plaquette cancel where the links
  // are 1: the residual soon has no overlap with the source.
  const Lattice lattice({6, 4, 4, 4});
  for (const GaugeField& gauge : {GaugeField(lattice), random_gauge(lattice, 1, 0.3)}) {
    const Problem problem(gauge, plain_wilson);
    Values b(12 * lattice.volume());
    b[0] = 1;
    for (const SolvePrecision precision : all_solve_precisions) {
      problem.expect_solved(to_field(lattice, b, {FermionKind::wilson}),
                            {1e-12, 200, Solver::bicgstab, precision});
    }
  }
}

// Multiplies every component by a number of its own.
struct Diagonal final : detail::LinearOperator {
  Diagonal(const Lattice& on, Values numbers) : lattice(on), diagonal(std::move(numbers)) {}
  void apply(const detail::FieldSpan& out, const detail::FieldSpan& in, Dagger) const override {
    const FermionField wide(lattice);
    detail::assign(wide.span(), in);
    Values v = gather(wide);
    for (std::size_t k = 0; k < v.size(); ++k) v[k] *= diagonal[k % diagonal.size()];
    detail::assign(out, to_field(lattice, v).span());
  }
  Lattice lattice;
  Values diagonal;
};

TEST(KrylovAlone, BiCgStabRestartsAfterAnExactBreakdown) {
  // The source has no overlap with its own image, so the very first step is undefined.
  const Lattice lattice({2, 2, 2, 2});
  Diagonal a(lattice, {1, 2, -3});
  const FermionField b = to_field(lattice, Values(48, 0.125)), x(lattice), image(lattice);
  const detail::KrylovResult result =
      detail::bicgstab({a, x.span(), b.span()}, {{1e-12}, {50}, Precision::float64});
  EXPECT_EQ(result.reason[0], StopReason::converged);
  a.apply(image.span(), x.span(), Dagger::no);
  EXPECT_LT(difference(gather(image), gather(b)), 1e-11);

  Diagonal zero(lattice, {0});
  EXPECT_EQ(
      detail::bicgstab({zero, x.span(), b.span()}, {{1e-12}, {50}, Precision::float64}).reason[0],
      StopReason::breakdown);
  EXPECT_EQ(norm2(x)[0], 0);
}

TEST(KrylovAlone, GcrTakesAPreconditionerThatChangesFromCallToCall) {
  struct RoughSolve final : detail::LinearOperator {
    explicit RoughSolve(detail::LinearOperator& of) : a(of) {}
    void apply(const detail::FieldSpan& out, const detail::FieldSpan& in, Dagger) const override {
      const detail::FieldStorage c("source", in, Precision::float64);
      const detail::FieldStorage y("solution", in, Precision::float64);
      detail::assign(c.span, in);
      detail::bicgstab({a, y.span, c.span}, {{0}, {2 + calls++ % 3}, in.precision});
      detail::assign(out, y.span);
    }
    detail::LinearOperator& a;
    mutable int calls = 0;
  };
  const Problem problem(clover);
  const auto schur = problem.dirac.implementation().schur_form(Sites::even);
  const FermionField b = problem.source(Sites::even);
  for (const Precision precision : all_precisions) {
    FermionField x(problem.lattice, b.shape()), image = x;
    detail::KrylovGoal goal{{1e-10}, {1000}, precision};
    const int alone = detail::flexible_gcr({*schur, x.span(), b.span()}, goal).iterations[0];
    const RoughSolve rough(*schur);
    goal.cycle_length = 4;
    const detail::KrylovResult result =
        detail::flexible_gcr({*schur, x.span(), b.span(), &rough}, goal);
    EXPECT_EQ(result.reason[0], StopReason::converged);
    EXPECT_LT(3 * result.iterations[0], alone);
    problem.dirac.apply_schur(image, x);
    EXPECT_LT(difference(gather(image), gather(b)), 1e-10);
  }
}

TEST(KrylovAlone, EachMethodTakesMoreSourcesThanABatch) {
  const Problem problem(twisted_clover, tiny);
  const auto schur = problem.dirac.implementation().schur_form(Sites::even);
  const FermionField b = random_field(problem.lattice, 2, {FermionKind::wilson, 29, Sites::even});
  for (detail::KrylovMethod* method :
       {detail::conjugate_gradient, detail::bicgstab, detail::flexible_gcr}) {
    FermionField x(problem.lattice, b.shape()), image = x;
    method({*schur, x.span(), b.span()},
           {std::vector(29, 1e-11), std::vector(29, 200), Precision::float32});
    problem.dirac.apply_schur(image, x);
    EXPECT_LT(difference(gather(image), gather(b)), 1e-11);
  }
}

TEST(WilsonSolveAlone, MultiShiftSolvesTheNormalEquations) {
  const Problem problem(twisted_clover, tiny);
  const oracle::WilsonMatrix adjoint = problem.matrix.adjoint();
  const std::vector<double> shifts{0.5, 0, 30};
  for (const SolvePrecision precision : all_solve_precisions) {
    for (const Sites sites : {Sites::all, Sites::odd}) {
      const FermionField b = problem.source(sites);
      const auto [x, report] =
          solve_multi_shift(problem.dirac, b, shifts, {.precision = precision});
      EXPECT_TRUE(report.converged);
      for (int k = 0; k < 3; ++k) {
        FermionField between = b, image = b;
        if (sites == Sites::odd) {
          problem.dirac.apply_schur(between, sources_of(x, k));
          problem.dirac.apply_schur(image, between, Dagger::yes);
        }
        const Values v = gather(FermionField(sources_of(x, k)));
        const Values normal = sites == Sites::all ? adjoint(problem.matrix(v)) : gather(image);
        EXPECT_LT(difference(combined(1, normal, shifts[k], v), gather(b)), 2e-10);
      }
    }
  }
  EXPECT_ERROR(solve_multi_shift(problem.dirac, problem.source(), {-0.1}), "the least is 0");
}

TEST(WilsonSolveAlone, AutoConvergesWhereBiCgStabDoesNot) {
  // Far past the critical kappa, the spectrum surrounds the origin.
  const Problem problem(random_gauge(Lattice({4, 4, 4, 4}), 1, 0.3), {.kappa = 0.3});
  const FermionField b = problem.source();
  EXPECT_FALSE(solve(problem.dirac, b, {1e-10, 600, Solver::bicgstab}).report.converged);
  problem.expect_solved(b, {1e-10, 600});
}

TEST(WilsonSolveAlone, EachSourceOfABatchHasItsOwnScaleAndReport) {
  const Problem problem(clover, tiny);
  const std::size_t length = 12 * problem.lattice.volume();
  const Values one = oracle::random_numbers(length, 1);
  Values b = oracle::random_numbers(13 * length, 2);
  for (std::size_t i = 0; i < length; ++i) {
    b[i] = one[i];
    b[length + i] = 0;
    b[2 * length + i] = 1e-30 * one[i];
    b[3 * length + i] = 1e30 * one[i];
  }
  for_each_method([&](const SolveOptions& options) {
    const std::vector<SourceReport> reports =
        problem.expect_solved(to_field(problem.lattice, b, {FermionKind::wilson, 13}), options)
            .report.sources;
    EXPECT_EQ(reports[1].iterations, 0);
    EXPECT_NEAR(reports[2].iterations, reports[0].iterations, 3);
    EXPECT_NEAR(reports[3].iterations, reports[0].iterations, 3);
  });
}

TEST(WilsonSolveAlone, LimitsAreReportedWithTheTrueResidual) {
  const Problem problem(twisted_clover);
  const FermionField b = problem.source();
  for_each_method([&](SolveOptions options) {
    options.max_iterations = 3;
    const SolveResult cut = solve(problem.dirac, b, options);
    EXPECT_FALSE(cut.report.converged);
    EXPECT_EQ(cut.report.reason, StopReason::iteration_limit);
    EXPECT_EQ(cut.report.iterations, 3);
    EXPECT_NEAR(cut.report.true_residual, problem.residual(cut.solution, b), 1e-12);

    options.max_iterations = 2000;
    options.tolerance = 1e-20;
    const SolveResult stuck = solve(problem.dirac, b, options);
    EXPECT_FALSE(stuck.report.converged);
    EXPECT_EQ(stuck.report.reason, StopReason::stagnated);
    EXPECT_LT(problem.residual(stuck.solution, b), 1e-14);
  });
}

TEST(WilsonSolveAlone, ASingularOperatorGivesAFiniteFailure) {
  const Wilson dirac(GaugeField(Lattice(tiny)), {.kappa = 0.125, .boundary = periodic_time});
  const FermionField b = random_field(dirac.lattice(), 2, {dirac.kind()});
  for_each_method([&](SolveOptions options) {
    options.max_iterations = 500;
    const SolveResult result = solve(dirac, b, options);
    EXPECT_FALSE(result.report.converged);
    EXPECT_TRUE(std::isfinite(result.report.true_residual));
    EXPECT_TRUE(std::isfinite(norm2(result.solution)[0]));
  });
}

TEST(WilsonSolveAlone, InterleavedSolvesRepeatBitForBit) {
  const Problem first(clover), second(doublet, tiny);
  for_each_method([&](const SolveOptions& options) {
    const SolveResult alone = solve(first.dirac, first.source(), options);
    second.expect_solved(second.source(), options);
    const SolveResult again = solve(first.dirac, first.source(), options);
    EXPECT_EQ(again.report.iterations, alone.report.iterations);
    EXPECT_EQ(gather(again.solution), gather(alone.solution));
  });
}

}  // namespace
}  // namespace plaqos::test
