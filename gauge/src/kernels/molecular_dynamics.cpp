#include <plaqos/fields/random_numbers.hpp>
#include <plaqos/fields/site_loops.hpp>
#include <plaqos/fields/site_sums.hpp>
#include <plaqos/gauge/molecular_dynamics.hpp>

#include "link_updates.hpp"
#include "su3_functions.hpp"
#include "su3_staples.hpp"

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
    const Matrix link = u(x, mu);
    u.store(x, mu, su3_exponential(step * traceless_antihermitian(momenta(x, mu))) * link);
  }
};

/// The Wilson action's force is right for links outside SU(3) too.
struct AnyStaples {
  static constexpr unsigned blocks = 3;
  static constexpr int depth = 1;

  PLAQOS_INLINE Matrix operator()(const LinkHalo& u, const Site& x, int mu) const {
    return staple_sum(u, x, mu);
  }
};

template <class Staples>
struct AddGaugeForce {
  Matrices<double> momenta;
  LinkHalo u;
  Staples staples;
  double weight;

  PLAQOS_INLINE void operator()(const Site& x, int mu) const {
    const Matrix force = weight * ascent(staples, u, x, mu);
    momenta.store(x, mu, momenta(x, mu) + force);
  }
};

template <class Staples>
void add_force(MomentumField& momenta, double weight, const GaugeField& gauge,
               const Staples& staples) {
  const LinkHalo u = with_halo(gauge, Staples::depth, Fetch::next_loop);
  for_each_link<Staples::blocks>(gauge.lattice(), "plaqos::gauge_force",
                                 AddGaugeForce<Staples>{momenta.matrices(), u, staples, weight});
}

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

void add_gauge_force(MomentumField& momenta, double step, const GaugeField& gauge,
                     const GaugeAction& action) {
  gauge.lattice().state().comm.guard([&] {
    require_step(momenta, step, gauge);
    require_shared_action(gauge.lattice(), action);
    const double weight = step * action.beta / 3;
    if (action.c_rectangle == 0 && action.c_parallelogram == 0) {
      require_finite(gauge.links(), "the gauge links");
      return add_force(momenta, weight * action.c_plaquette, gauge, AnyStaples{});
    }
    require_su3(gauge.links(), "the force of an improved gauge action");
    if (action.c_parallelogram == 0) {
      return add_force(momenta, weight, gauge, ImprovedStaples<Parallelograms::no>{action});
    }
    add_force(momenta, weight, gauge, ImprovedStaples<Parallelograms::yes>{action});
  });
}

}  // namespace plaqos
