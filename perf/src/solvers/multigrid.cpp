// Whole solves near the chiral limit, by multigrid and by the best Krylov method there.

#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>

#include "solver_timing.hpp"

namespace plaqos::perf {
namespace {

constexpr double lightest = 0.001;

/// How often many ranks would wait for each other, for the scaling model.
void count_waits(State& state, const DiracOperator& dirac, const FermionField& source) {
  auto launches = launch_counts([&] { (void)solve(dirac, source); });
  state.counters["fine_halos"] = launches["plaqos::pack_wilson_faces"] / 2.0;  // x, and the rest
  state.counters["coarse_halos"] = launches["plaqos::pack_coarse_faces"];
  // These are not packed by a kernel of their own. A few site terms count among them.
  state.counters["coarsest_halos"] =
      launches["plaqos::coarse_hop"] - launches["plaqos::pack_coarse_faces"];
  state.counters["global_sums"] =
      launches["plaqos::basis_overlaps"] + launches["plaqos::gcr_sums"] + launches["plaqos::dot"];
}

/// Gaussian sources, to a true residual of 1e-10. Without `multigrid`, by mixed-precision CG.
void whole_solve(State& state, const Lattice& lattice, double mu, int sources,
                 const std::optional<MultigridOptions>& multigrid) {
  const GaugeField gauge = quenched_gauge(lattice);
  SolveReport outcome;
  const double bytes = peak_device_bytes([&] {
    DiracOperator dirac = Wilson(gauge, {.kappa = 0.1352, .csw = 1.769, .mu = mu});
    const FermionField source = random_field(lattice, seed, {dirac.kind(), sources});
    if (multigrid) {
      state.counters["setup_seconds"] =
          time_calls(lattice, 1, [&] { dirac = Multigrid(dirac, *multigrid); });
    }
    const Solver solver = multigrid ? Solver::multigrid : Solver::cg;
    (void)solve(dirac, source,
                {.max_iterations = 1, .solver = solver});  // makes the rounded copies
    for ([[maybe_unused]] auto pass : state)
      outcome = solve(dirac, source, {.solver = solver}).report;
    if (lattice.state().geometry.any_halo()) count_waits(state, dirac, source);
  });
  detail::require(outcome.converged, "wrong result: the solve does not converge");
  state.counters["mu"] = mu;
  state.counters["solver_iterations"] = outcome.iterations;
  state.counters["solve_seconds"] = outcome.seconds;
  state.counters["peak_GB"] = bytes / 1e9;
  report(state, lattice, {sources}, outcome.seconds);
}

/// A new set-up, or one carried over a step of molecular dynamics. A solve shows how good it is.
void set_up(State& state, int size, std::optional<double> step) {
  GaugeField gauge = quenched_gauge(hypercube(size));
  const Lattice lattice = gauge.lattice();
  const WilsonOptions action{.kappa = 0.1352, .csw = 1.769, .mu = lightest};
  Multigrid multigrid(Wilson(gauge, action));
  if (step) evolve_links(gauge, *step, random_momenta(lattice, seed));
  const Wilson dirac(gauge, action);
  double seconds = 0;
  for ([[maybe_unused]] auto pass : state) {
    seconds = time_calls(lattice, 1,
                         [&] { multigrid = step ? multigrid.refresh(dirac) : Multigrid(dirac); });
  }
  const SolveReport outcome = solve(multigrid, random_field(lattice, seed, {dirac.kind()})).report;
  detail::require(outcome.converged, "wrong result: the solve does not converge");
  state.counters["solver_iterations"] = outcome.iterations;
  report(state, lattice, {}, seconds);
}

void add_solve(const char* solver, int size, double mu, int sources,
               const std::optional<MultigridOptions>& multigrid,
               const LatticeOptions& options = {}) {
  add(detail::text("twisted_clover_solve/", solver, '/', size, '/', mu),
      [=](State& state) { whole_solve(state, hypercube(size, options), mu, sources, multigrid); });
}

const bool registered = [] {
  for (const double mu : {0.01, 0.003, lightest}) {
    add_solve("cg", 32, mu, 1, std::nullopt);
    add_solve("multigrid", 32, mu, 1, MultigridOptions{});
  }
  add_solve("multigrid", 32, 0.0003, 1, MultigridOptions{});
  for (const int size : {4, 32}) {
    add_solve("multigrid-halo", size, lightest, 1, MultigridOptions{},
              {.force_halo = all_directions});
    add(detail::text("twisted_clover_setup/multigrid/", size, '/', lightest),
        [=](State& state) { set_up(state, size, {}); });
    add(detail::text("twisted_clover_setup/refresh/", size, '/', lightest),
        [=](State& state) { set_up(state, size, 0.02); });
  }
  add_solve("multigrid-12-sources", 32, lightest, 12, MultigridOptions{});
  add_solve("cg", 4, lightest, 1, std::nullopt);
  add_solve("multigrid", 4, lightest, 1, MultigridOptions{});
  return true;
}();

}  // namespace
}  // namespace plaqos::perf
