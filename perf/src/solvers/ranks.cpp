// An iteration of CG on lattices for 1 to 16 ranks, to set beside the scaling model.

#include <chrono>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <utility>

#include "harness.hpp"

namespace plaqos::perf {
namespace {

/// The median of seven stretches of iterations inside one `solve`, on the default grid.
void cg_on_ranks(State& state, const Coordinates& extents) {
  constexpr int stretch = 8, stretches = 7;
  using Clock = std::chrono::steady_clock;
  const Lattice lattice(extents);
  const Hisq dirac(random_gauge(lattice, seed, 10), {.mass = 0.001});
  const FermionField source = random_field(lattice, seed, {.sites = Sites::even});
  detail::require(solve(dirac.with_mass(10), source).report.converged,
                  "wrong result: the solve does not converge");

  std::vector<double> seconds;
  Clock::time_point last = Clock::now();
  const auto note_time = [&](int /*iterations*/, double /*residual*/) {
    const Clock::time_point before = std::exchange(last, Clock::now());
    seconds.push_back(std::chrono::duration<double>(last - before).count() / stretch);
    return std::ssize(seconds) > stretches ? Progress::stop : Progress::go_on;
  };
  for ([[maybe_unused]] auto pass : state) {
    (void)solve(dirac, source,
                {.solver = Solver::cg, .progress = note_time, .progress_every = stretch});
  }
  detail::require(std::ssize(seconds) > stretches, "the solve ended early");
  std::sort(seconds.begin() + 1, seconds.end());  // the first holds the solver's preparations
  state.counters["ranks"] = lattice.state().comm.size();
  report(state, lattice, {}, seconds[1 + stretches / 2]);
}

const bool registered = [] {
  add("hisq_cg_on_ranks", "auto", 4, 1, [](State& state) { cg_on_ranks(state, {4, 4, 4, 4}); });
  for (int doubled = 0; doubled <= 4; ++doubled) {
    Coordinates extents{12, 12, 12, 12};
    std::fill(extents.end() - doubled, extents.end(), 24);
    const auto [x, y, z, t] = extents;
    add(detail::text("hisq_cg_on_ranks/auto/", x, 'x', y, 'x', z, 'x', t, "/1"),
        [extents](State& state) { cg_on_ranks(state, extents); });
  }
  return true;
}();

}  // namespace
}  // namespace plaqos::perf
