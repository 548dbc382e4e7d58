#include <plaqos/core/detail/require.hpp>

#include "harness.hpp"

namespace plaqos::perf {
namespace {

/// Ten terms, three of them with a Naik epsilon, as for a run with a charm quark.
struct Problem {
  explicit Problem(const Lattice& lattice)
      : gauge(seeded_gauge(lattice)),
        vectors(random_field(lattice, 2, {.sources = 10})),
        momenta(lattice) {
    for (int i = 0; i < 10; ++i) terms.push_back({0.1 * (i + 1), i < 7 ? 0 : -0.2});
  }

  /// Σ 2 r Re X_even† D X_odd, after the links have moved by `step` along the momenta.
  double linearised_action(double step) const {
    GaugeField moved = gauge;
    evolve_links(moved, step, momenta);
    FermionField even(gauge.lattice(), {.sources = 10, .sites = Sites::even}), hopped = even;
    FermionField odd(gauge.lattice(), {.sources = 10, .sites = Sites::odd});
    copy(even, vectors);
    copy(odd, vectors);
    double sum = 0;
    for (const double epsilon : {0.0, -0.2}) {
      Hisq(moved, {.naik_epsilon = epsilon}).hop(hopped, odd);
      const auto products = dot(even, hopped);
      for (int i = 0; i < 10; ++i) {
        if (terms[i].naik_epsilon == epsilon) sum += 2 * terms[i].residue * products[i].real();
      }
    }
    return sum;
  }

  GaugeField gauge;
  FermionField vectors;
  MomentumField momenta;
  std::vector<ForceTerm> terms;
};

/// The whole force from the thin links, its checks of the input included. peak_GB also counts the
/// links, the momenta and the vectors.
void hisq_force(State& state, int size, const HisqForceOptions& options) {
  const Lattice lattice = hypercube(size);
  std::optional<Problem> problem;
  std::optional<HisqForce> force;
  const auto add = [&] {
    return force->add(problem->momenta, 1, problem->gauge, problem->vectors, problem->terms).norm;
  };
  double norm = 0;
  state.counters["peak_GB"] = 1e-9 * peak_device_bytes([&] {
                                problem.emplace(lattice);
                                force.emplace(lattice, options);
                                norm = add();
                              });

  // Along the force itself, the slope of the action is Σ tr P² = -norm².
  const double step = 1e-5 * std::sqrt(static_cast<double>(lattice.volume())) / norm;
  const double slope =
      (problem->linearised_action(step) - problem->linearised_action(-step)) / (2 * step);
  const double error = std::abs(slope / (norm * norm) + 1);
  detail::require(error < (options.precision == Precision::float64 ? 1e-7 : 1e-5),
                  "wrong result: the force misses the slope of the action by ", error);

  // Matrix products a site: one level forward, two backward, and the long link.
  const auto sites = static_cast<double>(lattice.local_volume());
  measure(state, lattice, {1, sites * (192 + 2 * 720 + 20) * 216, sites * (3 * 4 * 144 + 10 * 48)},
          add);
}

const bool registered = [] {
  for (const int size : {4, 16, 32}) {
    for (const Precision precision : {Precision::float64, Precision::float32}) {
      add("hisq_force", name_of(precision), size, 1,
          [=](State& state) { hisq_force(state, size, {.precision = precision}); });
      add("hisq_force_18_reals", name_of(precision), size, 1, [=](State& state) {
        hisq_force(state, size, {.precision = precision, .link_format = LinkFormat::reals18});
      });
    }
  }
  return true;
}();

}  // namespace
}  // namespace plaqos::perf
