#include <gtest/gtest.h>

#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/solvers/detail/multigrid_plan.hpp>

#include "support/command.hpp"
#include "support/support.hpp"

namespace plaqos::test {
namespace {

using detail::text;

// Near the critical kappa of `smooth_gauge`.
constexpr WilsonOptions light{.kappa = 0.14, .csw = 1, .mu = 0.01};

GaugeField smooth_gauge(const Lattice& lattice, std::uint64_t seed = 1) {
  return random_gauge(lattice, seed, 0.3);
}

FermionField source_on(const Lattice& lattice, int sources = 1, Sites sites = Sites::all) {
  return random_field(lattice, 2, {FermionKind::wilson, sources, sites});
}

/// Cheap, and it fits a lattice of `make_lattice` on any grid.
MultigridOptions small_options(CoarseForm form = CoarseForm::plain) {
  return {.coarsenings = {{.test_vectors = 4}}, .setup_iterations = 1, .coarse_form = form};
}

/// Checks the solution against `dirac`, and returns the iterations.
int expect_solves(const Multigrid& multigrid, const DiracOperator& dirac, const FermionField& b,
                  const SolveOptions& options = {}) {
  const SolveResult result = solve(multigrid, b, options);
  EXPECT_TRUE(result.report.converged) << describe(result.report.reason);
  FermionField residual = result.solution, whole(b.lattice(), result.solution.shape());
  copy(whole, b);
  dirac.apply(residual, result.solution);
  axpby(1, whole, -1, residual);
  const std::vector<double> errors = norm2(residual), sizes = norm2(b);
  for (std::size_t s = 0; s < sizes.size(); ++s) {
    EXPECT_LE(std::sqrt(errors[s]), 1.01 * options.tolerance * std::sqrt(sizes[s])) << s;
  }
  return result.report.iterations;
}

Values solution_of(const DiracOperator& dirac) {
  return gather(solve(dirac, source_on(dirac.lattice())).solution);
}

TEST(Multigrid, ThreeLevelsGiveWhatOneRankGives) {
  const Lattice lattice = make_lattice({4, 2, 2, 4});
  const MultigridOptions options{.coarsenings = {{{2, 1, 1, 1}, 4, 3}, {{1, 1, 1, 1}, 3, 2}},
                                 .setup_iterations = 1};
  const auto iterate_twice = [&](const Lattice& on) {
    const Multigrid multigrid(Wilson(smooth_gauge(on), {.kappa = 0.12, .csw = 1, .mu = 0.1}),
                              options);
    return solve(multigrid, source_on(on), {.max_iterations = 2});
  };
  const SolveResult here = iterate_twice(lattice);
  const SolveResult alone = iterate_twice(Lattice(lattice.extents(), MPI_COMM_SELF));
  EXPECT_LT(here.report.true_residual, 0.02);
  EXPECT_NEAR(here.report.true_residual / alone.report.true_residual, 1, 0.01);
  EXPECT_LT(difference(gather(here.solution), alone.solution.export_sites()), 1e-4);
}

TEST(Multigrid, DefaultBlocksSolveOnAnyGrid) {
  const Wilson dirac(smooth_gauge(make_lattice()), {.kappa = 0.125, .csw = 1, .mu = 0.05});
  EXPECT_LE(expect_solves(Multigrid(dirac, small_options()), dirac, source_on(dirac.lattice())),
            15);
}

TEST(MultigridAlone, EveryActionFormAndPrecision) {
  const GaugeField gauge = smooth_gauge(make_lattice({4, 4, 4, 4}));
  int turn = 0;
  for (WilsonOptions action : {WilsonOptions{.kappa = 0.15},
                               {.kappa = 0.135, .csw = 1},
                               {.kappa = 0.15, .mu = -0.01},
                               light}) {
    for (const CoarseForm form : {CoarseForm::plain, CoarseForm::preconditioned}) {
      SCOPED_TRACE(++turn);
      if (turn % 3 == 0) action.schur_form = SchurForm::symmetric;
      MultigridOptions options = small_options(form);
      options.levels = 2 + turn / 3 % 2;
      options.link_precision = turn > 4 ? Precision::fixed16 : Precision::float32;
      const Wilson dirac(gauge, action);
      const Sites sites = turn % 4 == 0 ? Sites::odd : Sites::all;
      EXPECT_LE(
          expect_solves(Multigrid(dirac, options), dirac, source_on(gauge.lattice(), 1, sites),
                        {.tolerance = 1e-12, .precision = all_solve_precisions[turn % 3]}),
          30);
    }
  }
}

TEST(MultigridAlone, CoarseLevelsDoTheWork) {
  const Wilson dirac(smooth_gauge(make_lattice({4, 4, 4, 8})), light);
  const FermionField source = source_on(dirac.lattice());
  const auto iterations_with = [&](const Coordinates& block, int vectors) {
    const MultigridOptions options{.coarsenings = {{block, vectors, 2}}};
    return expect_solves(Multigrid(dirac, options), dirac, source);
  };
  const int with_next_to_none = iterations_with({4, 4, 4, 8}, 1);
  EXPECT_LT(2 * iterations_with({2, 2, 2, 2}, 12), with_next_to_none);
}

// Only here is the coarse correction stretched.
TEST(MultigridAlone, ThreeLevelsOnWideBlocksSolve) {
  const Wilson dirac(smooth_gauge(make_lattice({4, 4, 4, 8})),
                     {.kappa = 0.125, .csw = 1, .mu = 0.05});
  const MultigridOptions options{.coarsenings = {{{4, 4, 4, 4}, 4}, {{1, 1, 1, 1}, 3}},
                                 .setup_iterations = 1};
  EXPECT_LE(expect_solves(Multigrid(dirac, options), dirac, source_on(dirac.lattice())), 15);
}

// Zero and scaled sources, and more sources than one batch holds.
TEST(MultigridAlone, ManySourcesOfAnySize) {
  const Wilson dirac(smooth_gauge(make_lattice({4, 2, 4, 4})), light);
  const Multigrid multigrid(dirac, small_options());
  FermionField source = source_on(dirac.lattice(), 14);
  Values values = source.export_sites();
  const std::size_t each = values.size() / 14;
  for (std::size_t i = 0; i < 3 * each; ++i) values[i] *= std::array{1e-30, 0.0, 1e30}[i / each];
  source.import_sites(values);
  EXPECT_LE(expect_solves(multigrid, dirac, source),
            expect_solves(multigrid, dirac, source_on(dirac.lattice())) + 2);
  // All but one leave the batch at once.
  FermionField lonely(dirac.lattice(), {FermionKind::wilson, 5});
  sources_of(lonely, 3) = source_on(dirac.lattice());
  for (const SolvePrecision precision : all_solve_precisions) {
    expect_solves(multigrid, dirac, lonely, {.precision = precision});
  }
}

TEST(MultigridAlone, UnitLinksAndHeavyQuarks) {
  const Lattice lattice = make_lattice({4, 4, 4, 4});
  for (const auto& [roughness, kappa] : {std::pair{0.0, 0.125}, {0.3, 1e-6}, {10.0, 0.2}}) {
    SCOPED_TRACE(kappa);
    const Wilson dirac(random_gauge(lattice, 1, roughness),
                       {.kappa = kappa, .mu = 0.001, .boundary = periodic_time});
    EXPECT_LE(expect_solves(Multigrid(dirac, {.setup_iterations = 2}), dirac, source_on(lattice)),
              20);
  }
}

TEST(MultigridAlone, OneSetUpServesOtherMasses) {
  const Wilson dirac(smooth_gauge(make_lattice({4, 4, 4, 4})), light);
  const FermionField source = source_on(dirac.lattice());
  for (const CoarseForm form : {CoarseForm::plain, CoarseForm::preconditioned}) {
    MultigridOptions options = small_options(form);
    options.levels = 3;
    const Multigrid multigrid(dirac, options);
    const int most = expect_solves(multigrid, dirac, source) + 2;
    const Multigrid down = multigrid.with_mu(-light.mu);
    const Multigrid heavier = down.with_kappa(0.135).with_mu(0.03);
    EXPECT_LE(expect_solves(down, dirac.with_mu(-light.mu), source), most);
    EXPECT_LE(expect_solves(heavier, dirac.with_kappa(0.135).with_mu(0.03), source), most);
    const Values first = solution_of(multigrid);
    EXPECT_EQ(solution_of(heavier.with_mu(light.mu).with_kappa(light.kappa)), first);
    EXPECT_EQ(solution_of(Multigrid(dirac, multigrid.options())), first);
  }
}

TEST(Multigrid, ASetUpPreconditionsTheDoublet) {
  const Wilson dirac(smooth_gauge(make_lattice({4, 2, 2, 4})),
                     {.kappa = 0.13, .csw = 1, .mu = 0.1});
  const Wilson doublet = dirac.with_epsilon(0.06);
  const FermionField source = random_field(dirac.lattice(), 2, {doublet.kind(), 2});
  const Multigrid multigrid = Multigrid(dirac, small_options()).with_epsilon(0.06);
  EXPECT_LE(expect_solves(multigrid, doublet, source), 20);
  EXPECT_EQ(gather(solve(Multigrid(doublet, small_options()), source).solution),
            gather(solve(multigrid, source).solution));
  expect_solves(multigrid.with_epsilon(std::nullopt), dirac, source_on(dirac.lattice()));
}

TEST(MultigridAlone, ARefreshedSetUpIsAsGoodAsANewOne) {
  GaugeField gauge = smooth_gauge(make_lattice({4, 4, 4, 8}));
  const FermionField source = source_on(gauge.lattice());
  const MultigridOptions options{.coarsenings = {{{2, 2, 2, 2}, 8, 2}}};
  const Multigrid first(Wilson(gauge, light), options);
  const Values before = solution_of(first);
  Multigrid multigrid = first;
  for (int step = 0; step < 3; ++step) {
    evolve_links(gauge, 0.03, random_momenta(gauge.lattice(), 1));
    multigrid = multigrid.refresh(Wilson(gauge, light));
  }
  const Wilson moved(gauge, light);
  EXPECT_LE(expect_solves(multigrid, moved, source),
            expect_solves(Multigrid(moved, options), moved, source) + 1);
  EXPECT_EQ(solution_of(first), before);
}

TEST(MultigridAlone, SetUpKeepsItsLinks) {
  const Lattice lattice = make_lattice({4, 2, 4, 4});
  GaugeField gauge = smooth_gauge(lattice);
  const Multigrid old(Wilson(gauge, light), small_options(CoarseForm::preconditioned));
  const Values before = solution_of(old);
  gauge.import_sites(smooth_gauge(lattice, 5).export_sites());
  const Wilson changed(gauge, light);
  expect_solves(Multigrid(changed, small_options()), changed, source_on(lattice));
  EXPECT_EQ(solution_of(old), before);
  EXPECT_EQ(solution_of(old.with_mu(light.mu)), before);
}

TEST(MultigridAlone, ACallersPreconditionerJoinsTheSetUp) {
  const Wilson dirac(smooth_gauge(make_lattice({4, 4, 4, 4})), light);
  const Multigrid multigrid(dirac, small_options());
  const FermionField source = source_on(dirac.lattice());
  const int alone = expect_solves(multigrid, dirac, source);
  for (const Sites sites : {Sites::all, Sites::even, Sites::odd}) {
    int calls = 0;
    const auto jacobi = [&](FermionField& out, const FermionField& in) {
      ++calls;
      dirac.apply_site_inverse(out, in);
    };
    const SolveReport both = solve(Preconditioned(multigrid, jacobi, sites), source).report;
    EXPECT_TRUE(both.converged);
    EXPECT_EQ(both.solver, Solver::multigrid);
    EXPECT_EQ(calls, both.iterations);
    EXPECT_LE(both.iterations, alone + 3);
    EXPECT_GT(solve(Preconditioned(dirac, jacobi, sites), source).report.iterations, 3 * alone);
  }
}

TEST(MultigridAlone, ASingularOperatorSoonStagnates) {
  const Wilson dirac(GaugeField(make_lattice({4, 4, 4, 4})),
                     {.kappa = 0.125, .boundary = periodic_time});
  const FermionField point = sources_of(point_source(dirac, {0, 0, 0, 0}), 0);
  const SolveReport report = solve(dirac, point, {.solver = Solver::multigrid}).report;
  EXPECT_EQ(report.reason, StopReason::stagnated);
  EXPECT_LT(report.iterations, 70);
}

TEST(MultigridAlone, SolverOptionChoosesTheMethod) {
  const Wilson dirac(smooth_gauge(make_lattice({2, 2, 4, 4})), light);
  const Multigrid multigrid(dirac);
  const auto solution = [&](const DiracOperator& op, Solver solver) {
    return gather(solve(op, source_on(op.lattice()), {.solver = solver}).solution);
  };
  EXPECT_EQ(solution(dirac, Solver::multigrid), solution(multigrid, Solver::automatic));
  EXPECT_EQ(solution(multigrid, Solver::cg), solution(dirac, Solver::cg));
  EXPECT_NE(solution(multigrid, Solver::multigrid), solution(dirac, Solver::cg));

  const FermionField source = source_on(dirac.lattice());
  EXPECT_EQ(solve(multigrid, source, {.max_iterations = 1}).report.reason,
            StopReason::iteration_limit);
  EXPECT_EQ(solve(multigrid, source, {.tolerance = 1e-20}).report.reason, StopReason::stagnated);
}

TEST(Multigrid, ImpossibleOptionsAreRefused) {
  const GaugeField gauge = smooth_gauge(make_lattice({4, 2, 2, 4}));
  const Wilson dirac(gauge, light);
  const auto expect_refused = [&](const MultigridOptions& options, const std::string& words) {
    EXPECT_ERROR(Multigrid(dirac, options), words);
  };
  expect_refused({.coarsenings = {{{5, 1, 1, 1}}}}, "level 0: the block 5,1,1,1 does not divide");
  expect_refused({.coarsenings = {{{-2, 1, 1, 1}}}}, "Along x it can be 1, 2");
  expect_refused({.coarsenings = {{{2, 1, 1, 1}}, {{1, 1, 1, 7}}}}, "level 1: the block 1,1,1,7");
  expect_refused({.coarsenings = {{{2, 1, 1, 1}, 13}}}, "holds from 1 to 12 test vectors, not 13");
  expect_refused({.coarsenings = {{{2, 1, 1, 1}, 3}, {{1, 1, 1, 1}, 4}}},
                 "level 1: a block of 1,1,1,1 holds from 1 to 3");
  expect_refused({.coarsenings = {{.smoothing_steps = 33}}}, "smoothing steps");
  expect_refused({.coarsenings = {{.tolerance = 1}}}, "coarse tolerance");
  expect_refused({.coarsenings = {{.tolerance = NAN}}}, "multigrid options");
  expect_refused({.coarsenings = {{.max_iterations = -1}}}, "coarse iterations");
  expect_refused({.levels = 1}, "from 2 to 8 levels");
  expect_refused({.levels = 2, .coarsenings = {{}, {}}}, "2 levels have only 1");
  expect_refused({.setup_iterations = -1}, "negative");
  expect_refused({.coarsest_mu_factor = 0.5}, "factor of mu");
  expect_refused({.link_precision = Precision::float64}, "built for float32 and fixed16");
  if (ranks() > 1) expect_refused({.levels = 2 + rank()}, "multigrid options");
  const Wilson elsewhere(smooth_gauge(make_lattice({4, 2, 4, 4})), light);
  if (elsewhere.lattice() != gauge.lattice()) {
    EXPECT_ERROR(Multigrid(dirac, small_options()).refresh(elsewhere), "different lattices");
  }
  const Staggered staggered(gauge, {.mass = 0.1});
  EXPECT_ERROR(solve(staggered, random_field(gauge.lattice(), 1), {.solver = Solver::multigrid}),
               "not a staggered");
}

TEST(MultigridAlone, DefaultsFollowTheLattice) {
  const auto blocks_for = [](const Coordinates& extents) {
    const Lattice lattice(extents);
    std::string blocks;
    for (const Coarsening& step : detail::plan_multigrid(lattice.state(), {}).coarsenings) {
      blocks += text(detail::comma_list(step.block), " (", step.test_vectors, ") ");
    }
    return blocks;
  };
  // With eight steps, the rough 10^4 field of the reference cases takes over thirty iterations.
  const Lattice wide_blocks({10, 10, 10, 10});
  EXPECT_EQ(detail::plan_multigrid(wide_blocks.state(), {}).coarsenings[0].smoothing_steps, 16);
  EXPECT_EQ(blocks_for({2, 2, 2, 2}), "1,1,1,1 (3) ");
  EXPECT_EQ(blocks_for({4, 6, 8, 10}), "2,3,4,5 (24) ");
  EXPECT_EQ(blocks_for({16, 16, 16, 16}), "4,4,4,4 (24) ");
  EXPECT_EQ(blocks_for({24, 24, 24, 48}), "4,4,4,4 (24) 2,2,2,2 (32) ");
  EXPECT_EQ(blocks_for({32, 32, 32, 32}), "4,4,4,4 (24) 2,2,2,2 (32) ");
}

TEST(MultigridCommandAlone, FlagsOverrideTheDefaults) {
  SKIP_WITHOUT_COMMAND();
  const auto with = [](std::vector<std::string> flags) {
    flags.insert(flags.begin(), {"propagator", "--json", "--dims", "4,2,2,4", "--action", "clover",
                                 "--kappa", "0.12", "--csw", "1"});
    return flags;
  };
  const CommandResult result = run_plaqos(with({"--solver",
                                                "multigrid",
                                                "--mg-levels",
                                                "3",
                                                "--mg-blocks",
                                                "2,1,1,2,1,2,1,1",
                                                "--mg-vectors",
                                                "5,3",
                                                "--mg-smoothing",
                                                "4,2",
                                                "--mg-tolerances",
                                                "0.3,0.2",
                                                "--mg-iterations",
                                                "4,9",
                                                "--mg-setup-iterations",
                                                "1",
                                                "--mg-mu-factor",
                                                "2",
                                                "--mg-form",
                                                "preconditioned",
                                                "--mg-precision",
                                                "half"}),
                                          2);
  ASSERT_EQ(result.status, 0) << result.err;
  const Record record = result.json();
  EXPECT_EQ(record.number("mg_levels"), 3);
  EXPECT_EQ(record.text.at("mg_blocks"), "2,1,1,2,1,2,1,1");
  EXPECT_EQ(record.text.at("mg_vectors"), "5,3");
  EXPECT_LT(correlator_difference(record.numbers.at("correlator"),
                                  run_plaqos(with({})).json().numbers.at("correlator")),
            1e-8);
  expect_refusal(with({"--mg-vectors", "8"}), "--mg-vectors needs --solver multigrid");
  expect_refusal(with({"--solver", "multigrid", "--mg-blocks", "2,2"}), "four numbers");
  expect_refusal(with({"--solver", "multigrid", "--mg-blocks", "3,2,2,2"}), "it can be 1, 2, 4");
}

}  // namespace
}  // namespace plaqos::test
