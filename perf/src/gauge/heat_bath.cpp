#include <cmath>
#include <plaqos/core/detail/require.hpp>

#include "harness.hpp"

namespace plaqos::perf {
namespace {

void sweep(State& state, int size) {
  const Lattice lattice = hypercube(size);
  GaugeField gauge(lattice);
  heat_bath(gauge, {.sweeps = 5});
  detail::require(std::abs(plaquette(gauge) - 0.6) < 0.03, "wrong result: the plaquette is ",
                  plaquette(gauge));
  // Each of five updates passes eight times over the links, and multiplies 12 matrices for each.
  const auto links = static_cast<double>(4 * lattice.local_volume());
  measure(state, lattice, {.flops = 5 * links * 12 * 216, .least_bytes = 5 * 8 * links * 144},
          [&] { heat_bath(gauge); });
}

/// The mean plaquette of 400 sweeps that follow 200, with its error from ten bins.
void mean_plaquette(State& state, double beta, int size) {
  constexpr int skipped = 200, bins = 10, bin_sweeps = 40;
  GaugeField gauge(hypercube(size));
  heat_bath(gauge, {.beta = beta, .sweeps = skipped});
  double sum = 0, squares = 0;
  while (state.KeepRunningBatch(bins * bin_sweeps)) {
    for (int bin = 0; bin < bins; ++bin) {
      double mean = 0;
      heat_bath(gauge, {.beta = beta, .sweeps = bin_sweeps, .progress = [&](int /*sweeps*/) {
                          mean += plaquette(gauge) / bin_sweeps;
                        }});
      sum += mean;
      squares += mean * mean;
    }
  }
  state.SetLabel(detail::text("plaquette ", sum / bins, " +- ",
                              std::sqrt((squares - sum * sum / bins) / bins / (bins - 1))));
}

const bool registered = [] {
  for (const int size : {4, 32}) {
    add("heat_bath_sweep", "double", size, 1, [=](State& state) { sweep(state, size); });
  }
  for (const int size : {4, 24}) {
    for (const double beta : {5.7, 6.0}) {
      add(detail::text("plaquette_at_beta_", beta), "double", size, 1,
          [=](State& state) { mean_plaquette(state, beta, size); });
    }
  }
  return true;
}();

}  // namespace
}  // namespace plaqos::perf
