// Groups of ranks that take a share of the sources each. Every test tries the sizes of group that
// divide the ranks.

#include <gtest/gtest.h>

#include <plaqos/fields/detail/regroup.hpp>
#include <thread>

#include "support/wilson.hpp"

namespace plaqos::test {
namespace {

/// Those that make several groups; on one rank, 1.
std::vector<int> group_sizes() {
  std::vector<int> sizes{1};
  for (int size = 2; size < ranks(); ++size) {
    if (ranks() % size == 0) sizes.push_back(size);
  }
  return sizes;
}

Lattice small_lattice() { return make_lattice({2, 2, 2, 4}); }

SolveOptions in_groups_of(int size, SolveOptions options = {}) {
  options.ranks_per_lattice = size;
  return options;
}

void expect_same_on_all_ranks(const Lattice& lattice, const SolveReport& report) {
  const detail::Communicator& comm = lattice.state().comm;
  comm.require_shared("the report", {report.solver, report.modes, report.batch, report.reason});
  for (const SourceReport& source : report.sources) {
    comm.require_shared("the report", {source.reason, source.iterations, source.true_residual,
                                       source.slice_residual});
  }
}

/// By the operator on the whole lattice.
void expect_solved(const DiracOperator& dirac, const FermionField& b, const SolveResult& result) {
  FermionField r(result.solution), source(dirac.lattice(), r.shape());
  copy(source, b);
  dirac.apply(r, result.solution);
  axpby(1, source, -1, r);
  const std::vector<double> left = norm2(r), size = norm2(source);
  EXPECT_TRUE(result.report.converged);
  ASSERT_EQ(result.report.sources.size(), left.size());
  for (std::size_t s = 0; s < left.size(); ++s) {
    const double residual = std::sqrt(left[s] / size[s]);
    EXPECT_LE(residual, 1e-10) << s;
    EXPECT_NEAR(result.report.sources[s].true_residual, residual, 1e-14) << s;
  }
  expect_same_on_all_ranks(dirac.lattice(), result.report);
}

TEST(Groups, FieldsGoThereAndBackInManyRounds) {
  const Lattice lattice = make_lattice();
  for (const int size : group_sizes()) {
    const detail::RankGroups groups(lattice.state(), size, 20'000);
    for (const FieldShape shape : {FieldShape{FermionKind::wilson, 3},
                                   {FermionKind::wilson_doublet, 1, Sites::odd, Precision::float32},
                                   {FermionKind::staggered, 5, Sites::all, Precision::fixed16}}) {
      const std::vector<detail::Share> shares = groups.deal(shape.sources);
      const auto [first, count] = shares[groups.own()];
      const FermionField whole = random_field(lattice, 1, shape);
      const std::optional<FermionField> own = detail::to_groups(groups, shares, whole);
      EXPECT_EQ(own.has_value(), count > 0);
      if (own) {
        const FermionField expected = random_field(groups.lattice(), 1, shape);
        EXPECT_TRUE(own->export_sites() == sources_of(expected, first, count)->export_sites());
      }
      FermionField back(lattice, shape);
      detail::from_groups(groups, shares, back, own);
      EXPECT_TRUE(back.export_sites() == whole.export_sites());
    }
  }
}

TEST(Groups, SolveWithEveryOperator) {
  const GaugeField gauge = random_gauge(small_lattice(), 1, 0.3);
  const std::vector<DiracOperator> operators{
      Staggered(gauge, {0.5, twisted_boundary, LinkFormat::reals8}),
      Hisq(gauge, {.mass = 0.5, .boundary = twisted_boundary, .link_format = LinkFormat::reals13}),
      Wilson(gauge, {.kappa = 0.08, .link_format = LinkFormat::reals12}),
      Wilson(gauge, {.kappa = 0.08, .csw = 1.2, .clover_inverse = CloverInverse::stored}),
      Wilson(gauge, {.kappa = 0.05, .csw = 1.2, .mu = 0.3, .epsilon = 0.4}),
      Wilson(gauge, {.kappa = 0.08, .csw = 1.2, .mu = 0.3, .openqcd = OpenQcdBoundary{1.1, 1.2}})};
  for (const DiracOperator& dirac : operators) {
    const FermionField points = point_source(dirac, {1, 0, 1, 2});
    const FermionField b = sources_of(points, 0, 3);
    for (const int size : group_sizes())
      expect_solved(dirac, b, solve(dirac, b, in_groups_of(size)));
  }
}

TEST(Groups, AgreeWithAllRanksRepeatAndTakeAGuess) {
  const Staggered dirac(hot_gauge(small_lattice()), {0.5});
  const FermionField b =
      random_field(dirac.lattice(), 1, {FermionKind::staggered, 5, Sites::odd, Precision::float32});
  const FermionField expected = solve(dirac, b).solution;
  for (const int size : group_sizes()) {
    const SolveOptions options = in_groups_of(size, {.precision = SolvePrecision::double_half});
    const SolveResult result = solve(dirac, b, options);
    expect_solved(dirac, b, result);
    EXPECT_EQ(result.report.batch, (5 * size + ranks() - 1) / ranks());
    EXPECT_LT(difference(gather(result.solution), gather(expected)), 1e-9);
    EXPECT_TRUE(gather(solve(dirac, b, options).solution) == gather(result.solution));

    FermionField guess = expected;
    sources_of(guess, 3) = FermionField(dirac.lattice());
    const SolveReport report = solve(dirac, b, guess, options).report;
    for (int s = 0; s < 5; ++s) EXPECT_EQ(report.sources[s].iterations > 0, s == 3) << s;
  }
}

TEST(Groups, TakeMassesAndShifts) {
  const Staggered dirac(hot_gauge(small_lattice()), {0.5});
  const FermionField b = random_field(dirac.lattice(), 1, {.sources = 3, .sites = Sites::even});
  const std::vector<double> values{0.7, 0.4};
  const Values masses = gather(solve_masses(dirac, b, values).solution);
  const Values shifts = gather(solve_multi_shift(dirac, b, values).solution);
  for (const int size : group_sizes()) {
    const SolveResult result = solve_masses(dirac, b, values, in_groups_of(size));
    EXPECT_LT(difference(gather(result.solution), masses), 1e-9);
    EXPECT_EQ(result.report.sources.size(), 6U);
    MultiShiftOptions options{.ranks_per_lattice = size};
    EXPECT_LT(difference(gather(solve_multi_shift(dirac, b, values, options).solution), shifts),
              1e-9);
    options.residuals = ShiftResiduals::iterated;
    EXPECT_TRUE(std::isnan(solve_multi_shift(dirac, b, values, options).report.true_residual));
  }
}

TEST(Groups, CarryModesOverOrFindTheirOwn) {
  const Staggered plain(hot_gauge(small_lattice()), {0.05});
  const Deflated dirac(plain, 8);
  const FermionField b = random_field(dirac.lattice(), 1, {.sources = 2});
  // In 16 bits, rounding decides the count on a lattice with so few modes, with or without groups.
  const SolveOptions exactly{.precision = SolvePrecision::double_only};
  const SolveReport expected = solve(dirac, b, exactly).report;
  for (const int size : group_sizes()) {
    const SolveResult result = solve(dirac, b, in_groups_of(size, exactly));
    expect_solved(dirac, b, result);
    EXPECT_EQ(result.report.modes, 8);
    EXPECT_EQ(result.report.setup_seconds, 0);
    EXPECT_NEAR(result.report.iterations, expected.iterations, 0.1 * expected.iterations);

    const SolveOptions options = in_groups_of(size, {.solver = Solver::deflated});
    SolveSeries series({{plain, 4, options}, {plain.with_mass(0.1), 2, options}});
    EXPECT_GT(series.solve(0, b).report.setup_seconds, 0);
    const SolveResult again = series.solve(0, b);
    expect_solved(plain, b, again);
    EXPECT_GT(again.report.modes, 0);
    EXPECT_EQ(again.report.setup_seconds, 0);
    expect_solved(plain.with_mass(0.1), b, series.solve(1, b));
  }
}

TEST(Groups, CarryMultigridOver) {
  const Wilson plain(random_gauge(small_lattice(), 1, 0.3), twisted_clover);
  const Multigrid dirac(plain, {.coarsenings = {{.test_vectors = 4}}, .setup_iterations = 0});
  const Multigrid other = dirac.with_mu(-0.4);
  const FermionField b = random_field(dirac.lattice(), 1, {dirac.kind(), 2});
  const SolveReport expected = solve(dirac, b).report;
  for (const int size : group_sizes()) {
    SolveSeries series({{dirac, 2, in_groups_of(size)}, {other, 2, in_groups_of(size)}});
    const SolveResult result = series.solve(0, b);
    expect_solved(dirac, b, result);
    EXPECT_EQ(result.report.solver, Solver::multigrid);
    EXPECT_NEAR(result.report.iterations, expected.iterations, 1);
    expect_solved(other, b, series.solve(1, b));
  }
}

TEST(Groups, OneRankStopsOrFailsThemAll) {
  const Staggered dirac(hot_gauge(small_lattice()), {0.01});
  const FermionField b = random_field(dirac.lattice(), 1, {.sources = ranks()});
  for (const int size : group_sizes()) {
    // The others go on only once the last rank has been heard from, or has had time to be.
    SolveOptions options = in_groups_of(size);
    options.progress = [](int /*iterations*/, double /*residual*/) {
      if (rank() == ranks() - 1) return Progress::stop;
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      return Progress::go_on;
    };
    const SolveReport report = solve(dirac, b, options).report;
    expect_same_on_all_ranks(dirac.lattice(), report);
    for (const SourceReport& source : report.sources)
      EXPECT_EQ(source.reason, StopReason::interrupted);

    options.progress = nullptr;
    if (rank() == ranks() - 1)
      options.progress = [](int, double) -> Progress { throw Error("trouble"); };
    EXPECT_ERROR(solve(dirac, b, options), "trouble");
    expect_solved(dirac.with_mass(1), b, solve(dirac.with_mass(1), b, in_groups_of(size)));
  }
}

TEST(Groups, RefuseWhatTheyCannotDo) {
  const Staggered dirac(hot_gauge(small_lattice()), {0.5});
  FermionField b = random_field(dirac.lattice(), 1, {.sources = 2});
  EXPECT_ERROR(solve(dirac, b, in_groups_of(0)), "must be at least 1");
  EXPECT_ERROR(solve(dirac, b, in_groups_of(ranks() + 1)), "does not divide the number of ranks");
  EXPECT_ERROR(SolveSeries({{dirac, 1, in_groups_of(1)}, {dirac, 1}}), "same ranks_per_lattice");
  if (ranks() == 1) return;
  EXPECT_ERROR(solve(dirac, b, in_groups_of(rank() == 0 ? 1 : ranks())), "same on every rank");
  EXPECT_ERROR(solve(CustomOperator(dirac.lattice(), dirac), b, in_groups_of(1)),
               "an operator of your own");
  EXPECT_ERROR(solve(Preconditioned(dirac, dirac), b, in_groups_of(1)),
               "a preconditioner of your own");
  EXPECT_ERROR(solve(dirac, b, in_groups_of(1, {.most_bytes = 100})), "more ranks");
  EXPECT_ERROR(solve(dirac, b, in_groups_of(1, {.solver = Solver::multigrid})),
               "in group 1 of " + std::to_string(ranks()) + ": multigrid takes");
}

}  // namespace
}  // namespace plaqos::test
