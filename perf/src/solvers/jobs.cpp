// One call of `solve`, set-up included: what it chooses itself, beside each explicit choice.

#include <plaqos/core/detail/require.hpp>

#include "solver_timing.hpp"

namespace plaqos::perf {
namespace {

enum class Action { hisq, twisted_clover };

void time_job(State& state, Action action, double mass, Solver solver, int size, int sources) {
  const Lattice lattice = hypercube(size);
  const auto build = [&](const GaugeField& gauge) -> DiracOperator {
    if (action == Action::hisq) return Hisq(gauge, {.mass = mass});
    return Wilson(gauge, {.kappa = 0.1352, .csw = 1.769, .mu = mass});
  };
  const DiracOperator dirac = build(quenched_gauge(lattice, job_sweeps));
  const FermionField source = random_field(
      lattice, seed, {dirac.kind(), sources, action == Action::hisq ? Sites::even : Sites::all});
  SolveReport outcome;
  const double bytes = peak_device_bytes([&] {
    for ([[maybe_unused]] auto pass : state)
      outcome = solve(dirac, source, {.solver = solver}).report;
  });
  detail::require(outcome.converged, "wrong result: the solve does not converge");
  state.counters["solver_iterations"] = outcome.iterations;
  state.counters["modes"] = outcome.modes;
  state.counters["setup_seconds"] = outcome.setup_seconds;
  state.counters["peak_GB"] = bytes / 1e9;
  report(state, lattice, {sources}, outcome.seconds);
}

void add_jobs(Action action, double mass, int size, int sources) {
  const bool is_hisq = action == Action::hisq;
  const std::array<std::pair<const char*, Solver>, 3> choices{
      {{"automatic", Solver::automatic},
       {"cg", Solver::cg},
       {is_hisq ? "deflated" : "multigrid", is_hisq ? Solver::deflated : Solver::multigrid}}};
  for (const auto& choice : choices) {
    add(detail::text(is_hisq ? "hisq_job_" : "twisted_clover_job_", mass), choice.first, size,
        sources,
        [=](State& state) { time_job(state, action, mass, choice.second, size, sources); });
  }
}

const bool registered = [] {
  for (const int sources : {1, 12, 96}) {
    for (const double mass : {0.1, 0.01, 0.002}) add_jobs(Action::hisq, mass, 32, sources);
    for (const double mu : {0.1, 0.02, 0.001}) add_jobs(Action::twisted_clover, mu, 32, sources);
  }
  add_jobs(Action::hisq, 0.002, 32, 192);
  add_jobs(Action::hisq, 0.1, 4, 1);
  add_jobs(Action::twisted_clover, 0.1, 4, 1);
  return true;
}();

}  // namespace
}  // namespace plaqos::perf
