#include "integrator.hpp"

#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/gauge/molecular_dynamics.hpp>
#include <utility>

#include "bookkeeping.hpp"

namespace plaqos::detail {
namespace {

/// Omelyan, Mryglod and Folk's, which makes the norm of the leading error least.
constexpr double omelyan_lambda = 0.1931833275037836;

int forces_in_step(Scheme scheme) {
  return scheme == Scheme::leapfrog ? 1 : scheme == Scheme::omelyan ? 2 : 3;
}

void set_zero(const MomentumField& momenta) {
  const MatrixField& matrices = momenta.matrices();
  zero_bytes(momenta.lattice().queue(), matrices.data(), matrices.count() * matrices.stride());
}

}  // namespace

/// One pass through the nested steps. A kick waits until the links move, so that those which end
/// one step and begin the next take one force.
class Integrator::Sweep {
 public:
  Sweep(Integrator& integrator, GaugeField& gauge, MomentumField& momenta,
        const std::function<void(double)>& progress)
      : integrator_(integrator),
        levels_(integrator.levels_),
        gauge_(gauge),
        momenta_(momenta),
        progress_(progress),
        waiting_(levels_.size()) {}

  void run(double length) {
    move(0, length);
    kick_all();
  }

 private:
  void move(std::size_t level, double length) {
    if (level == levels_.size()) {
      kick_all();
      return evolve_links(gauge_, length, momenta_);
    }
    for (int k = 0; k < levels_[level].steps; ++k) step(level, length / levels_[level].steps);
  }

  void step(std::size_t level, double h) {
    const Scheme scheme = levels_[level].scheme;
    const double at_ends = scheme == Scheme::leapfrog  ? 0.5
                           : scheme == Scheme::omelyan ? omelyan_lambda
                                                       : 1.0 / 6;
    waiting_[level] += at_ends * h;
    if (scheme == Scheme::leapfrog) {
      move(level + 1, h);
    } else {
      move(level + 1, h / 2);
      if (scheme == Scheme::omelyan) {
        waiting_[level] += (1 - 2 * at_ends) * h;
      } else {
        // Yin and Mawhinney's form, in which a second force stands in for the gradient.
        announce(level, 2);
        integrator_.kick_ahead(level, momenta_, 2 * h / 3, h * h / 24, gauge_);
      }
      move(level + 1, h / 2);
    }
    waiting_[level] += at_ends * h;
  }

  void kick_all() {
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      if (waiting_[level] == 0) continue;
      announce(level, 1);
      integrator_.kick(level, momenta_, std::exchange(waiting_[level], 0), gauge_);
    }
  }

  /// The share counts the forces of the first level.
  void announce(std::size_t level, int forces) {
    if (progress_)
      progress_(done_ / (1.0 * levels_[0].steps * forces_in_step(levels_[0].scheme) + 1));
    if (level == 0) done_ += forces;
  }

  Integrator& integrator_;
  const std::vector<Level>& levels_;
  GaugeField& gauge_;
  MomentumField& momenta_;
  const std::function<void(double)>& progress_;
  std::vector<double> waiting_;
  double done_ = 0;
};

Integrator::Integrator(const Lattice& lattice, std::vector<Level> levels)
    : proposal(lattice), levels_(std::move(levels)), force_(lattice) {
  const Communicator& comm = lattice.state().comm;
  comm.require_shared("the number of levels", {levels_.size()});
  require(!levels_.empty(), "an integrator needs at least one level");
  for (std::size_t k = 0; k < levels_.size(); ++k) {
    const Level& level = levels_[k];
    comm.require_shared("each level", {level.terms.size(), level.steps, level.scheme});
    require(!level.terms.empty(), "level ", k, " of the integrator has no term");
    require(level.steps >= 1, "level ", k, " of the integrator needs at least one step, not ",
            level.steps);
    for (const AnyTerm& term : level.terms) terms_.push_back({term, k});
    if (level.scheme == Scheme::force_gradient && !ahead_) ahead_.emplace(lattice);
  }
}

double Integrator::refresh(const GaugeField& gauge, std::uint64_t seed) {
  double sum = 0;
  for (std::size_t k = 0; k < terms_.size(); ++k) {
    Term& term = terms_[k];
    const Stopwatch watch(lattice());
    sum += term.term.refresh(gauge, derived_seed(seed, k));
    term.report = {.name = term.term.name(), .seconds = watch.seconds()};
    term.has_norm = false;
  }
  return sum;
}

double Integrator::action(const GaugeField& gauge) {
  double sum = 0;
  for (Term& term : terms_) {
    const Stopwatch watch(lattice());
    sum += term.term.action(gauge);
    term.report.seconds += watch.seconds();
  }
  return sum;
}

void Integrator::integrate(GaugeField& gauge, MomentumField& momenta, double length,
                           const std::function<void(double)>& progress) {
  require_same_lattice(lattice().state(), gauge.lattice().state(), "the integrator and the links");
  require_same_lattice(lattice().state(), momenta.lattice().state(),
                       "the integrator and the momenta");
  lattice().state().comm.require_shared("the length of a trajectory", {length});
  Sweep(*this, gauge, momenta, progress).run(length);
}

std::vector<TermReport> Integrator::reports() const {
  std::vector<TermReport> all;
  for (const Term& term : terms_) term.term.add_details(all.emplace_back(term.report));
  return all;
}

void Integrator::add_force(Term& term, MomentumField& momenta, double step,
                           const GaugeField& gauge) {
  const Stopwatch watch(lattice());
  term.term.add_force(momenta, step, gauge);
  const double seconds = watch.seconds();
  term.report.seconds += seconds;
  term.report.work.forces += seconds;
}

void Integrator::kick(std::size_t level, MomentumField& momenta, double step,
                      const GaugeField& gauge) {
  for (Term& term : terms_) {
    if (term.level != level) continue;
    if (std::exchange(term.has_norm, true)) {
      add_force(term, momenta, step, gauge);
      continue;
    }
    set_zero(force_);
    add_force(term, force_, 1, gauge);
    term.report.force_norm = root_mean(2 * kinetic_energy(force_), lattice());
    add_links(momenta.matrices(), momenta.matrices(), step, force_.matrices());
  }
}

void Integrator::kick_ahead(std::size_t level, MomentumField& momenta, double step, double reach,
                            const GaugeField& gauge) {
  set_zero(force_);
  for (Term& term : terms_) {
    if (term.level == level) add_force(term, force_, 1, gauge);
  }
  GaugeField& ahead = ahead_.value();
  copy_links(ahead.links(), gauge.links());
  evolve_links(ahead, reach, force_);
  kick(level, momenta, step, ahead);
}

}  // namespace plaqos::detail
