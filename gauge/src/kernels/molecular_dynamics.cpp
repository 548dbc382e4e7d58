#include <plaqos/core/su3_algebra.hpp>
#include <plaqos/fields/random_numbers.hpp>
#include <plaqos/fields/site_loops.hpp>
#include <plaqos/fields/site_sums.hpp>
#include <plaqos/gauge/molecular_dynamics.hpp>
#include <plaqos/gauge/staples.hpp>

namespace plaqos {
namespace detail {
namespace {

using Matrix = ColourMatrix<double>;

struct DrawMomentum {
  Matrices<double> momenta;
  RandomNumbers numbers;

  PLAQOS_INLINE void operator()(const Site& x, int mu) const {
    SiteRandom random = numbers.at(x, mu);
    Matrix gaussian;
    for (int row = 0; row < 3; ++row) gaussian[row] = random.gaussian_vector();
    momenta.store(x, mu, std::numbers::sqrt2 * traceless_antihermitian(gaussian));
  }
};

struct EvolveLink {
  Matrices<double> u, momenta;
  double step;

  PLAQOS_INLINE void operator()(const Site& x, int mu) const {
    u.store(x, mu, exponential(step * traceless_antihermitian(momenta(x, mu))) * u(x, mu));
  }
};

struct AddGaugeForce {
  Matrices<double> momenta;
  LinkHalo u;
  double weight;

  PLAQOS_INLINE void operator()(const Site& x, int mu) const {
    const Matrix staples = staple_sum(u, x, mu);
    const Matrix force = traceless_antihermitian(u(x, mu) * adjoint(staples));
    momenta.store(x, mu, momenta(x, mu) + weight * force);
  }
};

struct KineticTerms {
  Matrices<double> momenta;

  PLAQOS_INLINE double operator()(const Site& x, int mu) const { return norm2(momenta(x, mu)) / 2; }
};

void require_step(const MomentumField& momenta, double step, const GaugeField& gauge) {
  const LatticeState& lattice = gauge.lattice().state();
  require_same_lattice(momenta.lattice().state(), lattice, "the momenta and the links");
  lattice.comm.require_shared("the step size", {step});
}

}  // namespace

}  // namespace detail

using namespace detail;

MomentumField random_momenta(const Lattice& lattice, std::uint64_t seed) {
  const RandomNumbers numbers(lattice, seed, RandomUse::momentum);
  MomentumField momenta(lattice);
  for_each_link<3, Versions::one>(lattice, "plaqos::random_momenta",
                                  DrawMomentum{momenta.matrices(), numbers});
  return momenta;
}

double kinetic_energy(const MomentumField& momenta) {
  return sum_links(momenta.lattice(), "plaqos::kinetic_energy", KineticTerms{momenta.matrices()});
}

void evolve_links(GaugeField& gauge, double step, const MomentumField& momenta) {
  gauge.lattice().state().comm.guard([&] {
    require_step(momenta, step, gauge);
    for_each_link(gauge.lattice(), "plaqos::evolve_links",
                  EvolveLink{gauge.links(), momenta.matrices(), step});
  });
}

double wilson_gauge_action(const GaugeField& gauge, double beta) {
  gauge.lattice().state().comm.require_shared("beta", {beta});
  return beta * 6 * static_cast<double>(gauge.lattice().volume()) * (1 - plaquette(gauge));
}

void add_wilson_gauge_force(MomentumField& momenta, double step, const GaugeField& gauge,
                            double beta) {
  gauge.lattice().state().comm.guard([&] {
    require_step(momenta, step, gauge);
    gauge.lattice().state().comm.require_shared("beta", {beta});
    require_finite(gauge.links(), "the gauge links");
    for_each_link(
        gauge.lattice(), "plaqos::wilson_gauge_force",
        AddGaugeForce{momenta.matrices(), with_halo(gauge, 1, Fetch::once), -step * beta / 3});
  });
}

}  // namespace plaqos
