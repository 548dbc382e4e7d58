#include <plaqos/core/detail/require.hpp>
#include <plaqos/core/detail/site_random.hpp>
#include <plaqos/core/su3_algebra.hpp>
#include <plaqos/fields/detail/each_link.hpp>
#include <plaqos/fields/detail/seed.hpp>
#include <plaqos/gauge/detail/staples.hpp>
#include <plaqos/gauge/molecular_dynamics.hpp>

namespace plaqos {
namespace detail {
namespace {

using Matrix = ColourMatrix<double>;

struct DrawMomentum {
  Matrices<double> momenta;
  std::uint64_t seed;

  PLAQOS_INLINE void operator()(const HaloBox& box, int lexicographic, int mu) const {
    const Coordinates x = box.geometry.coordinates(lexicographic);
    SiteRandom random(seed, RandomUse::momentum, box.geometry.global_lexicographic(x), mu);
    Matrix gaussian;
    for (int row = 0; row < 3; ++row) gaussian[row] = random.gaussian_vector();
    momenta.store(mu, box.site(x), std::numbers::sqrt2 * traceless_antihermitian(gaussian));
  }
};

struct EvolveLink {
  Matrices<double> u, momenta;
  double step;

  PLAQOS_INLINE void operator()(const HaloBox& box, int lexicographic, int mu) const {
    const int site = box.site(lexicographic);
    u.store(mu, site, exponential(step * traceless_antihermitian(momenta(mu, site))) * u(mu, site));
  }
};

struct AddGaugeForce {
  Matrices<double> momenta, u;
  double weight;

  PLAQOS_INLINE void operator()(const HaloBox& box, int lexicographic, int mu) const {
    const int site = box.site(lexicographic);
    const Matrix staples = plaquette_staples(box, u, lexicographic, mu);
    const Matrix force = traceless_antihermitian(u(mu, site) * adjoint(staples));
    momenta.store(mu, site, momenta(mu, site) + weight * force);
  }
};

struct KineticTerms {
  Matrices<double> momenta;

  PLAQOS_INLINE std::array<double, 1> operator()(const HaloBox& box, int lexicographic,
                                                 int mu) const {
    return {norm2(momenta(mu, box.site(lexicographic))) / 2};
  }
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
  require_shared_seed(lattice, seed);
  MomentumField momenta(lattice);
  for_each_link("plaqos::random_momenta", lattice, DrawMomentum{momenta.matrices(), seed});
  return momenta;
}

double kinetic_energy(const MomentumField& momenta) {
  return reduce_links<Combine::sum, 1>("plaqos::kinetic_energy", momenta.lattice(),
                                       KineticTerms{momenta.matrices()})[0];
}

void evolve_links(GaugeField& gauge, double step, const MomentumField& momenta) {
  require_step(momenta, step, gauge);
  for_each_link("plaqos::evolve_links", gauge.lattice(),
                EvolveLink{gauge.links(), momenta.matrices(), step});
}

double wilson_gauge_action(const GaugeField& gauge, double beta) {
  gauge.lattice().state().comm.require_shared("beta", {beta});
  return beta * 6 * static_cast<double>(gauge.lattice().volume()) * (1 - plaquette(gauge));
}

void add_wilson_gauge_force(MomentumField& momenta, double step, const GaugeField& gauge,
                            double beta) {
  require_step(momenta, step, gauge);
  gauge.lattice().state().comm.require_shared("beta", {beta});
  require_finite(gauge.links(), "the gauge links");
  gauge.links().refresh_halo();
  for_each_link("plaqos::wilson_gauge_force", gauge.lattice(),
                AddGaugeForce{momenta.matrices(), gauge.links(), -step * beta / 3});
}

}  // namespace plaqos
