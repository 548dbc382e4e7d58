#include <gtest/gtest.h>

#include "oracle/staggered.hpp"
#include "support/support.hpp"

namespace plaqos::test {
namespace {

using oracle::combined;

constexpr std::array methods{Solver::automatic, Solver::cg, Solver::bicgstab, Solver::gcr};

/// D + z, which for a complex z is none of the library's operators.
struct ComplexMass {
  StaggeredOperator massless;
  std::complex<double> z;

  void apply(FermionField& out, const FermionField& in, Dagger dagger) const {
    massless.hop(out, in, dagger);
    axpby(dagger == Dagger::yes ? std::conj(z) : z, in, 1, out);
  }
};

/// diagonal + weight * S for the Schur form S, which is Hermitian.
struct SchurPolynomial {
  StaggeredOperator dirac;
  double diagonal, weight;

  void apply(FermionField& out, const FermionField& in, Dagger /*dagger*/) const {
    dirac.apply_schur(out, in);
    axpby(diagonal, in, weight, out);
  }
};

struct Problem {
  explicit Problem(const Coordinates& at_least = {4, 2, 2, 6})
      : lattice(make_lattice(at_least)),
        links{oracle::random_su3(4 * lattice.volume(), 1), {}},
        massless(to_gauge(lattice, links.fat), {}) {}

  Values hop(const Values& v) const {
    return oracle::staggered_hop({lattice.extents()}, links, antiperiodic_time, v);
  }

  /// Of a solve that must meet 1e-10 for the operator D + z.
  int iterations(const DiracOperator& dirac, std::complex<double> z, const FermionField& source,
                 const SolveOptions& options = {}) const {
    const SolveResult result = solve(dirac, source, options);
    const Values x = gather(result.solution), b = gather(source);
    EXPECT_TRUE(result.report.converged);
    EXPECT_LE(oracle::norm(combined(1, b, -1, combined(z, x, 1, hop(x)))), 1e-10 * oracle::norm(b));
    return result.report.iterations;
  }

  Lattice lattice;
  oracle::StaggeredLinks links;
  Staggered massless;
};

TEST(CustomOperator, SolvesWithAndWithoutAPreconditioner) {
  const Problem problem;
  const std::complex<double> z{9, 1};
  const CustomOperator dirac(problem.lattice, ComplexMass{problem.massless, z});
  const FermionField source = random_field(problem.lattice, 1);
  // (D + z) (z - D) = z² - D² is nearer to a multiple of 1.
  EXPECT_LT(problem.iterations(Preconditioned(dirac, ComplexMass{problem.massless, -z}), z, source),
            problem.iterations(dirac, z, source, {.solver = Solver::gcr}));
}

TEST(CustomOperator, WhatTheMapThrowsOnOneRankStopsAll) {
  const Lattice lattice = make_lattice({2, 2, 2, 2});
  const CustomOperator failing(lattice, [](FermionField& /*out*/, const FermionField& /*in*/) {
    if (rank() == ranks() - 1) throw std::range_error("my own trouble");
  });
  EXPECT_ERROR(solve(failing, random_field(lattice, 1)), "my own trouble");
}

TEST(CustomOperatorAlone, EveryMethodAndPrecisionOnManySources) {
  const Problem problem;
  const std::complex<double> z{3, 0.5};
  const CustomOperator dirac(problem.lattice, ComplexMass{problem.massless, z});
  const Preconditioned preconditioned(dirac, ComplexMass{problem.massless, -z});
  const FermionField source = random_field(problem.lattice, 1, {.sources = 14});
  for (const Solver solver : methods) {
    for (const SolvePrecision precision : all_solve_precisions) {
      SCOPED_TRACE(10 * static_cast<int>(solver) + static_cast<int>(precision));
      problem.iterations(dirac, z, source, {.solver = solver, .precision = precision});
      problem.iterations(preconditioned, z, source, {.solver = solver, .precision = precision});
    }
  }
}

TEST(CustomOperatorAlone, TheMapGetsFieldsOfJustTheSourcesInUse) {
  const Lattice lattice = make_lattice({2, 2, 2, 2});
  std::vector<FermionField> kept;
  const CustomOperator doubling(lattice, [&](FermionField& out, const FermionField& in) {
    axpby(2, in, 0, out);
    kept.push_back(in);
  });
  for (const int sources : {5, 2, 4, 7, 1}) {
    const FermionField in = random_field(lattice, sources, {.sources = sources});
    FermionField out(lattice, in.shape());
    doubling.apply(out, in);
    EXPECT_EQ(gather(kept.back()), gather(in));
    EXPECT_EQ(gather(out), combined(2, gather(in), 0, gather(in)));
  }
}

TEST(CustomOperatorAlone, OneWithoutAnAdjointAvoidsOrRefusesCg) {
  const Problem problem;
  const StaggeredOperator heavy = problem.massless.with_mass(1);
  const CustomOperator dirac(
      problem.lattice, [&](FermionField& out, const FermionField& in) { heavy.apply(out, in); });
  const FermionField source = random_field(problem.lattice, 1);
  problem.iterations(dirac, 2, source);
  problem.iterations(dirac, 2, source, {.solver = Solver::bicgstab});
  EXPECT_ERROR(solve(dirac, source, {.solver = Solver::cg}), "the adjoint of the operator");
}

TEST(CustomOperatorAlone, APositiveOneOnOneParityTakesTheStepsOfMultiShiftCg) {
  const Problem problem;
  for (const Sites parity : {Sites::even, Sites::odd}) {
    const CustomOperator shifted(problem.lattice, SchurPolynomial{problem.massless, 0.5, 1},
                                 {.sites = parity, .spectrum = Spectrum::positive});
    const FermionField source = random_field(problem.lattice, 1, {.sites = parity});
    const SolveResult own = solve(shifted, source, {.precision = SolvePrecision::double_only});
    const SolveResult built_in = solve_multi_shift(problem.massless, source, {0.5},
                                                   {.precision = SolvePrecision::double_only});
    EXPECT_NEAR(own.report.iterations, built_in.report.iterations, 1);
    EXPECT_LT(difference(gather(own.solution), gather(built_in.solution)), 1e-8);

    // On the other parity the operator is 1.
    const FermionField other = random_field(
        problem.lattice, 2, {.sites = parity == Sites::even ? Sites::odd : Sites::even});
    EXPECT_EQ(gather(solve(shifted, other).solution), gather(other));
  }
}

TEST(PreconditionedAlone, APolynomialOnTheSchurFormSavesIterationsOfEveryMethod) {
  const Problem problem({4, 4, 4, 4});
  const StaggeredOperator dirac = problem.massless.with_mass(0.5);
  // The spectrum of 1 - D² ends near 29.
  const Preconditioned preconditioned(dirac, SchurPolynomial{dirac, 33, -1}, Sites::even);
  FermionField source = random_field(problem.lattice, 1, {.sources = 2});
  Values with_a_zero_source = source.export_sites();
  std::fill_n(with_a_zero_source.begin(), with_a_zero_source.size() / 2, 0);
  source.import_sites(with_a_zero_source);
  for (const Solver solver : {Solver::cg, Solver::bicgstab, Solver::gcr}) {
    for (const SolvePrecision precision : all_solve_precisions) {
      SCOPED_TRACE(10 * static_cast<int>(solver) + static_cast<int>(precision));
      const SolveOptions options{.max_iterations = 200, .solver = solver, .precision = precision};
      EXPECT_LT(problem.iterations(preconditioned, 1, source, options),
                0.7 * problem.iterations(dirac, 1, source, options));
    }
  }
}

TEST(PreconditionedAlone, AnInnerSolveServesAndMayBeAssignedToTheOutput) {
  const Problem problem;
  const StaggeredOperator dirac = problem.massless.with_mass(0.1);
  const auto whole = [&](FermionField& out, const FermionField& in) {
    out = solve(dirac, in, {.tolerance = 1e-2}).solution;
  };
  const auto schur = [&](FermionField& out, const FermionField& in) {
    out = solve_multi_shift(dirac, in, {0}, {.tolerance = 1e-2}).solution;
  };
  const FermionField source = random_field(problem.lattice, 1);
  EXPECT_LE(problem.iterations(Preconditioned(dirac, whole), 0.2, source), 7);
  EXPECT_LE(problem.iterations(Preconditioned(dirac, schur, Sites::odd), 0.2, source,
                               {.solver = Solver::cg}),
            9);
}

TEST(PreconditionedAlone, AUselessOneOrAStopIsReported) {
  const Problem problem;
  const StaggeredOperator dirac = problem.massless.with_mass(0.5);
  const FermionField source = random_field(problem.lattice, 1);
  const auto not_a_number = [](FermionField& out, const FermionField& in) {
    out.import_sites(Values(in.export_sites().size(), NAN));
  };
  for (const Solver solver : {Solver::cg, Solver::bicgstab, Solver::gcr}) {
    for (const Preconditioned& useless :
         {Preconditioned(dirac, SchurPolynomial{dirac, 0, 0}, Sites::even),
          Preconditioned(dirac, not_a_number, Sites::even)}) {
      const SolveResult result = solve(useless, source, {.solver = solver});
      EXPECT_FALSE(result.report.converged);
      EXPECT_GT(result.report.true_residual, 0.1);
      EXPECT_LE(result.report.true_residual, 1);
    }
    const auto after_three = [](int iterations, double /*residual*/) {
      return iterations < 3 ? Progress::go_on : Progress::stop;
    };
    const SolveReport stopped =
        solve(Preconditioned(dirac, SchurPolynomial{dirac, 33, -1}, Sites::even), source,
              {.solver = solver, .progress = after_three})
            .report;
    EXPECT_EQ(stopped.reason, StopReason::interrupted);
    EXPECT_EQ(stopped.iterations, 3);
  }
}

TEST(CustomOperatorAlone, WrongUseIsNamed) {
  struct Backwards {
    void apply(const FermionField& in, FermionField& out);
  };
  static_assert(FieldMap<Hisq> && FieldMap<ComplexMass> && !FieldMap<Backwards> && !FieldMap<int>);

  const Problem problem({2, 2, 2, 2});
  const FermionField source = random_field(problem.lattice, 1);
  const CustomOperator dirac(problem.lattice, problem.massless);
  EXPECT_ERROR(Preconditioned(dirac, dirac, Sites::even), "has a Schur form only on");
  EXPECT_ERROR(solve(dirac, source, {.solver = Solver::multigrid}), "multigrid");
  const DiracOperator once = Preconditioned(dirac, dirac);
  EXPECT_ERROR(Preconditioned(once, dirac), "has a preconditioner already");
  const auto replacing = [&](const FieldShape& shape) {
    return CustomOperator(problem.lattice, [=](FermionField& out, const FermionField& in) {
      out = FermionField(in.lattice(), shape);
    });
  };
  EXPECT_ERROR(solve(replacing({.sources = 2}), source), "hold 2 and 1 sources");
  EXPECT_ERROR(solve(replacing({.sites = Sites::odd}), source), "output must cover all sites");
}

}  // namespace
}  // namespace plaqos::test
