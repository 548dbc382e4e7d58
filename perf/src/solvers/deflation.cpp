// The lowest modes of HISQ, and solves at a light mass with them ready.

#include <plaqos/core/detail/require.hpp>

#include "solver_timing.hpp"

namespace plaqos::perf {
namespace {

using detail::require;
using detail::text;

constexpr double light_mass = 0.002;

void time_modes(State& state, int size, int count) {
  const Hisq dirac(quenched_gauge(hypercube(size), job_sweeps), {});
  std::optional<Modes> modes;
  double seconds = 0;
  const double bytes = peak_device_bytes([&] {
    for ([[maybe_unused]] auto pass : state) {
      seconds = time_calls(dirac.lattice(), 1, [&] { modes = lowest_modes(dirac, count); });
    }
  });
  const double worst = std::ranges::max(modes.value().residuals());
  require(worst <= 5e-5, "wrong result: a residual is ", worst);
  state.counters["worst_residual"] = worst;
  state.counters["highest_eigenvalue"] = modes.value().values().back();
  state.counters["peak_GB"] = bytes / 1e9;
  report(state, dirac.lattice(), {}, seconds);
}

void time_deflated(State& state, int size, int count, int sources, Precision kept) {
  const Hisq dirac(quenched_gauge(hypercube(size), job_sweeps), {.mass = light_mass});
  const Deflated deflated(dirac, lowest_modes(dirac, count, {.precision = kept}));
  time_solution(state, deflated,
                random_field(dirac.lattice(), seed, {.sources = sources, .sites = Sites::even}),
                {.solver = Solver::deflated, .precision = SolvePrecision::double_half});
}

const bool registered = [] {
  // 256 modes at 32⁴, and in proportion to the volume as far as they fit in 80 GB.
  for (const auto& [size, count] : {std::pair{4, 8}, {24, 81}, {32, 256}, {32, 1024}, {48, 448}}) {
    add(text("hisq_modes_", count), "single", size, 1,
        std::bind(time_modes, std::placeholders::_1, size, count));
  }
  for (const auto& [size, count] : {std::pair{4, 8}, {32, 256}, {32, 1024}}) {
    for (const int sources : {1, 12}) {
      for (const Precision kept : {Precision::float32, Precision::fixed16}) {
        add(text("hisq_deflated_", count, kept == Precision::fixed16 ? "_half_modes" : ""),
            "double-half", size, sources,
            std::bind(time_deflated, std::placeholders::_1, size, count, sources, kept));
      }
    }
  }
  return true;
}();

}  // namespace
}  // namespace plaqos::perf
