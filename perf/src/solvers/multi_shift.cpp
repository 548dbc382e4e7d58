#include <plaqos/core/detail/require.hpp>

#include "harness.hpp"

namespace plaqos::perf {
namespace {

/// Spread like the poles of Zolotarev's approximation to x^(-1/2) over the spectrum of 4m² - D².
std::vector<double> rational_poles(double mass, int count) {
  constexpr double highest = 22;
  const double lowest = 4 * mass * mass;
  const double quarter_period = std::log(4 * std::sqrt(highest / lowest));
  std::vector<double> poles(count);
  for (int k = 0; k < count; ++k) {
    poles[k] = lowest * std::pow(std::sinh((2 * k + 1) * quarter_period / (2 * count + 1)), 2);
  }
  return poles;
}

/// Ten shifts to a true residual of 1e-10, beside `solve` for the lightest of them alone.
void multi_shift(State& state, SolvePrecision precision, int size, int sources) {
  const double mass = size > 4 ? 0.01 : 0.1;
  const Lattice lattice = hypercube(size);
  const Hisq dirac(random_gauge(lattice, 1, 10), {.mass = mass});
  const FermionField source = random_field(lattice, 2, {.sources = sources, .sites = Sites::even});
  const std::vector<double> shifts = rational_poles(mass, 10);
  const StaggeredOperator lightest = dirac.with_mass(std::sqrt(mass * mass + shifts[0] / 4));

  // For a source on even sites, `solve` iterates on the same system to the same residual.
  const auto solve_both = [&](int limit) {
    return std::pair{
        solve(lightest, source,
              {.max_iterations = limit, .solver = Solver::cg, .precision = precision})
            .report,
        solve_multi_shift(dirac, source, shifts, {.max_iterations = limit, .precision = precision})
            .report};
  };
  solve_both(20);
  SolveReport alone, together;
  for ([[maybe_unused]] auto pass : state) std::tie(alone, together) = solve_both(50'000);
  detail::require(alone.converged && together.converged,
                  "wrong result: the solve does not converge");
  state.counters["us_lightest_alone"] = 1e6 * alone.seconds;
  state.counters["time_ratio"] = together.seconds / alone.seconds;
  state.counters["iterations_alone"] = alone.iterations;
  state.counters["iterations_lightest"] = together.iterations;
  report(state, lattice, {sources}, together.seconds);
}

const bool registered = [] {
  for (const int size : {4, 16, 32}) {
    for (const SolvePrecision precision : all_solve_precisions) {
      for (const int sources : {1, 12}) {
        add("hisq_multi_shift", name_of(precision), size, sources,
            [=](State& state) { multi_shift(state, precision, size, sources); });
      }
    }
  }
  return true;
}();

}  // namespace
}  // namespace plaqos::perf
