#include <plaqos/core/detail/require.hpp>
#include <plaqos/kernels.hpp>

#include "harness.hpp"

namespace plaqos::perf {
namespace {

/// As a user would write it, from the halo on.
double own_plaquette(const GaugeField& gauge) {
  const auto u = with_halo(gauge, 1);
  const auto plaquettes = KOKKOS_LAMBDA(Site x) {
    double sum = 0;
    for (int mu = 1; mu < 4; ++mu) {
      for (int nu = 0; nu < mu; ++nu) {
        const auto lower = u(x, mu) * u(x.step(mu), nu);
        const auto upper = u(x, nu) * u(x.step(nu), mu);
        sum += real(trace(lower * adjoint(upper)));
      }
    }
    return sum;
  };
  const Lattice& lattice = gauge.lattice();
  return sum_sites(lattice, "own plaquette", plaquettes) / (18.0 * lattice.volume());
}

void time_own_plaquette(State& state, int size) {
  const Lattice lattice = hypercube(size);
  const GaugeField gauge = seeded_gauge(lattice);
  const double error = std::abs(own_plaquette(gauge) - plaquette(gauge));
  detail::require(error < 1e-13, "wrong result: the plaquette is off by ", error);
  // Two matrix products and the trace of a third in each of six planes.
  const auto sites = static_cast<double>(lattice.local_volume());
  measure(state, lattice, {1, sites * 6 * (2 * 216 + 36), sites * 4 * 144},
          [&] { own_plaquette(gauge); });
}

const bool registered = [] {
  for (const int size : {4, 32}) {
    add("own_plaquette", "double", size, 1, [=](State& state) { time_own_plaquette(state, size); });
  }
  return true;
}();

}  // namespace
}  // namespace plaqos::perf
