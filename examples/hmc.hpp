#pragma once

// Hybrid Monte Carlo for four flavours of HISQ quarks and the Wilson gauge action:
//
//   H = -(1/2) Σ tr Π² + beta Σ (1 - Re tr U_p / 3) + phi† (4m² - D²)⁻¹ phi,  phi on even sites.

#include <plaqos/plaqos.hpp>
#include <string>

namespace example {

using namespace plaqos;

struct State {
  GaugeField links;
  MomentumField momenta;
  FermionField phi;
};

class Hmc {
 public:
  Hmc(const Lattice& lattice, double beta, double mass, double tolerance)
      : beta_(beta), mass_(mass), tolerance_(tolerance), quark_force_(lattice) {}

  /// Draws the momenta, and phi as the even part of M† times Gaussian noise.
  State refresh(const GaugeField& links, std::uint64_t seed) const {
    const Lattice& lattice = links.lattice();
    FermionField product(lattice), phi(lattice, {.sites = Sites::even});
    Hisq(links, {.mass = mass_}).apply(product, random_field(lattice, seed), Dagger::yes);
    copy(phi, product);
    return {links, random_momenta(lattice, seed), phi};
  }

  double energy(const State& state) const {
    const FermionField x = invert(Hisq(state.links, {.mass = mass_}), state.phi);
    return kinetic_energy(state.momenta) + wilson_gauge_action(state.links, beta_) +
           dot(state.phi, x)[0].real();
  }

  /// Leapfrog. A negative length retraces the trajectory.
  void integrate(State& state, double length, int steps) const {
    const double step = length / steps;
    for (int i = 0; i < steps; ++i) {
      evolve_links(state.links, step / 2, state.momenta);
      add_wilson_gauge_force(state.momenta, step, state.links, beta_);
      add_quark_force(state, step);
      evolve_links(state.links, step / 2, state.momenta);
    }
  }

 private:
  // A rational action would pass its poles as the shifts here, and its residues to the force.
  FermionField invert(const Hisq& dirac, const FermionField& phi) const {
    auto [x, report] = solve_multi_shift(dirac, phi, {0.0}, {.tolerance = tolerance_});
    if (!report.converged) throw Error("not converged: " + std::string(describe(report.reason)));
    return std::move(x);
  }

  void add_quark_force(State& state, double step) const {
    const Hisq dirac(state.links, {.mass = mass_});
    quark_force_.add(state.momenta, step, state.links, dirac, invert(dirac, state.phi), {1.0});
  }

  double beta_, mass_, tolerance_;
  HisqForce quark_force_;
};

}  // namespace example
