#pragma once

#include <plaqos/fields/momentum_field.hpp>

// Links move as dU/ds = Π U and momenta as dΠ/ds = P, which conserves -(1/2) Σ tr Π² + S(U). The
// force P of an action S is such that S(exp(s A) U) has the slope Σ tr A P at s = 0.

namespace plaqos {

/// Drawn with the weight exp(-kinetic_energy). They depend on the seed and the global site only.
MomentumField random_momenta(const Lattice& lattice, std::uint64_t seed);

/// -(1/2) Σ tr Π², which is 4 for each link on average.
double kinetic_energy(const MomentumField& momenta);

/// U = exp(step Π) U on each link.
void evolve_links(GaugeField& gauge, double step, const MomentumField& momenta);

/// beta Σ (1 - Re tr U_p / 3) over all plaquettes.
double wilson_gauge_action(const GaugeField& gauge, double beta);

/// Adds `step` times the force of that action to the momenta.
void add_wilson_gauge_force(MomentumField& momenta, double step, const GaugeField& gauge,
                            double beta);

}  // namespace plaqos
