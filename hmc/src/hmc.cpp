#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/seed.hpp>
#include <plaqos/gauge/molecular_dynamics.hpp>
#include <plaqos/hmc/hmc.hpp>

#include "bookkeeping.hpp"
#include "integrator.hpp"

namespace plaqos {

using namespace detail;

namespace {

enum SeedUse { of_momenta, of_terms, of_accept_step };

void require_trajectory(const Lattice& lattice, const GaugeField& gauge, std::uint64_t seed,
                        std::int64_t number, const TrajectoryOptions& options) {
  require_same_lattice(lattice.state(), gauge.lattice().state(), "the integrator and the links");
  require_shared_seed(lattice, seed);
  lattice.state().comm.require_shared(
      "the trajectory's number and options",
      {number, options.length, options.accept_step, options.reversal});
  require(options.length > 0, "the length of a trajectory must be positive, not ", options.length);
  const MatrixExtremes extremes = require_finite(gauge.links(), "the gauge links");
  require(extremes.zero_links == ZeroLinks::none,
          "a trajectory cannot start from links that are zero, as at open boundaries");
  const double error = extremes.su3_error();
  require(error < 1e-12, "a trajectory needs links in SU(3), and these are ", error,
          " away from it; reunitarise them");
}

double distance(const MatrixField& moved, const MatrixField& start) {
  const MomentumField difference(start.lattice());
  add_links(difference.matrices(), moved, -1, start);
  return root_mean(2 * kinetic_energy(difference), start.lattice());
}

double memory_in_use(const Lattice& lattice) {
  auto bytes = static_cast<double>(used_bytes(lattice.queue()));
  lattice.state().comm.combine(Combine::max, {&bytes, 1});
  return bytes;
}

Trajectory run_trajectory(Integrator& integrator, GaugeField& gauge, std::uint64_t seed,
                          const TrajectoryOptions& options) {
  const Lattice lattice = integrator.lattice();
  const auto first_momenta = [&] {
    return random_momenta(lattice, derived_seed(seed, of_momenta));
  };
  GaugeField& proposal = integrator.proposal;
  copy_links(proposal.links(), gauge.links());
  MomentumField momenta = first_momenta();
  const double before =
      kinetic_energy(momenta) + integrator.refresh(gauge, derived_seed(seed, of_terms));
  integrator.integrate(proposal, momenta, options.length, options.progress);
  reunitarise(proposal);

  Trajectory trajectory{.memory_bytes = memory_in_use(lattice)};
  trajectory.delta_h = kinetic_energy(momenta) + integrator.action(proposal) - before;
  // A caller's term may round differently on each rank, and all must take one decision.
  lattice.state().comm.agree([&] {
    require(std::isfinite(trajectory.delta_h), "the energy is not finite: it went from ", before,
            " to ", before + trajectory.delta_h);
  });
  lattice.state().comm.combine(Combine::max, {&trajectory.delta_h, 1});

  if (options.reversal == Reversal::checked) {
    GaugeField back = proposal;
    integrator.integrate(back, momenta, -options.length, options.progress);
    trajectory.reversal = {kinetic_energy(momenta) + integrator.action(back) - before,
                           distance(back.links(), gauge.links()),
                           distance(momenta.matrices(), first_momenta().matrices())};
  }
  trajectory.terms = integrator.reports();
  for (const TermReport& term : trajectory.terms) {
    trajectory.work.solves += term.work.solves;
    trajectory.work.smearing += term.work.smearing;
    trajectory.work.forces += term.work.forces;
  }
  const double uniform = static_cast<double>(derived_seed(seed, of_accept_step) >> 11) * 0x1p-53;
  trajectory.accepted =
      options.accept_step == AcceptStep::none || uniform < std::exp(-trajectory.delta_h);
  if (trajectory.accepted) copy_links(gauge.links(), proposal.links());
  return trajectory;
}

}  // namespace

HybridMonteCarlo::HybridMonteCarlo(const Lattice& lattice, std::vector<Level> levels)
    : integrator_(lattice.state().comm.guard(
          [&] { return std::make_shared<Integrator>(lattice, std::move(levels)); })) {}

Trajectory HybridMonteCarlo::advance(GaugeField& gauge, std::uint64_t seed, std::int64_t number,
                                     const TrajectoryOptions& options) const {
  const Lattice& lattice = integrator_->lattice();
  Trajectory trajectory;
  guard_terms(lattice, [&] {
    const Stopwatch watch(lattice);
    require_trajectory(lattice, gauge, seed, number, options);
    trajectory = run_trajectory(*integrator_, gauge, derived_seed(seed, number), options);
    trajectory.seconds = watch.seconds();
  });
  return trajectory;
}

double HybridMonteCarlo::refresh(const GaugeField& gauge, std::uint64_t seed) const {
  double sum = 0;
  guard_terms(gauge.lattice(), [&] { sum = integrator_->refresh(gauge, seed); });
  return sum;
}

double HybridMonteCarlo::action(const GaugeField& gauge) const {
  double sum = 0;
  guard_terms(gauge.lattice(), [&] { sum = integrator_->action(gauge); });
  return sum;
}

void HybridMonteCarlo::integrate(GaugeField& gauge, MomentumField& momenta, double length) const {
  guard_terms(gauge.lattice(), [&] { integrator_->integrate(gauge, momenta, length, {}); });
}

}  // namespace plaqos
