#include "adviser.hpp"

#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/operators/wilson/detail/wilson_dirac.hpp>
#include <plaqos/solvers/deflated.hpp>
#include <plaqos/solvers/multigrid.hpp>
#include <utility>

#include "memory_budget.hpp"
#include "modes/deflation.hpp"

namespace plaqos::detail {
namespace {

/// A set-up must promise this much, since the promise is rough.
constexpr double least_gain = 1.15;

// Multigrid's costs, in iterations of CG or BiCGStab on one of twelve sources, on an H100.
constexpr double multigrid_set_up = 3100;
constexpr double wilson_iteration(int batch) { return 0.96 + 0.46 / batch; }
constexpr double multigrid_solve(int batch, double plain_iterations) {
  return std::min(115.0, 55 + 0.1 * plain_iterations) * (1 + 1.75 / batch);
}
/// On fewer sites a rank, its many small kernels and messages cost more than these counts say.
constexpr int least_multigrid_sites = 4096;
// Of the default set-up.
constexpr double multigrid_peak_site_bytes = 13'600, multigrid_kept_site_bytes = 4600;

Solver set_up_for(const DiracOperator& dirac) {
  const Aids& aids = dirac.aids();
  if (aids.preconditioner || aids.set_up || aids.deflation) return Solver::automatic;
  if (as_staggered(dirac.implementation()) != nullptr) return Solver::deflated;
  const bool is_wilson = dynamic_cast<const WilsonDirac*>(&dirac.implementation()) != nullptr &&
                         dirac.kind() == FermionKind::wilson;
  return is_wilson && dirac.lattice().local_volume() >= least_multigrid_sites ? Solver::multigrid
                                                                              : Solver::automatic;
}

}  // namespace

Adviser::Adviser(const DiracOperator& dirac, const SolveOptions& options)
    : dirac_(dirac), options_(options) {
  if (options.solver == Solver::automatic) solver_ = set_up_for(dirac);
}

void Adviser::start_batch(int sources, int later) {
  batch_ = sources;
  later_ = later;
  heard_ = {{0, 1.0}};
}

// A residual falls fastest at first, so its latest rate errs towards going on. While it rests, CG
// has not yet felt the lowest modes, and each digit will take longer than all that went before.
double Adviser::extrapolate(int iterations, double residual) {
  const auto [then, earlier] = heard_[heard_.size() > 1 ? heard_.size() - 2 : 0];
  heard_.emplace_back(iterations, std::min(residual, heard_.back().second));
  const double rate = std::log(earlier / heard_.back().second) / (iterations - then);
  return iterations + std::log(residual / options_.tolerance) / std::max(rate, 1.5 / iterations);
}

double Adviser::iterations_left(int iterations, double total) const {
  total = std::min(total, 1.0 * options_.max_iterations);
  return batch_ * (total - iterations) + later_ * total;
}

Progress Adviser::hear(int iterations, double residual) {
  const double total = extrapolate(iterations, residual);
  const bool pays = solver_ == Solver::deflated ? does_deflation_pay(iterations, total)
                                                : does_multigrid_pay(iterations, total);
  return pays ? Progress::stop : Progress::go_on;
}

bool Adviser::does_deflation_pay(int iterations, double total) {
  const auto plain_cost = [&](double each) {
    return iterations_left(iterations, each) * iteration_cost(batch_);
  };
  if (plain_cost(total) < least_deflation_cost) return false;
  const DeflationPlan plan = plan_deflation();
  const double surveyed = costs_->plain_iterations(shift_of(dirac_), options_.tolerance);
  // Sources can be easier than the spectrum, so the residual must bear out half of the gain.
  return least_gain * plan.cost < plain_cost(std::max(surveyed, 1.5 * iterations)) &&
         plan.cost < 2 * plain_cost(total);
}

bool Adviser::does_multigrid_pay(int iterations, double total) const {
  const double cost = multigrid_set_up + (batch_ + later_) * multigrid_solve(batch_, total);
  return least_gain * cost < iterations_left(iterations, total) * wilson_iteration(batch_) &&
         multigrid_peak_site_bytes * static_cast<double>(dirac_.lattice().local_volume()) <=
             usable_bytes(dirac_.lattice().state(), options_.most_bytes);
}

DeflationPlan Adviser::plan_deflation() {
  if (!costs_) costs_.emplace(dirac_);
  plan_ = costs_->plan({{shift_of(dirac_)}, batch_ + later_, batch_, options_.tolerance},
                       usable_bytes(dirac_.lattice().state(), options_.most_bytes));
  return plan_;
}

DiracOperator Adviser::set_up() {
  const Solver solver = has_a_say() ? std::exchange(solver_, Solver::automatic) : options_.solver;
  if (solver == Solver::multigrid) return Multigrid(dirac_);
  if (plan_.modes == 0) plan_deflation();
  costs_.reset();
  return Deflated(dirac_,
                  lowest_modes(dirac_, std::max(plan_.modes, 1),
                               {.form = ModeForm::even_odd, .most_bytes = options_.most_bytes}));
}

double kept_bytes(const DiracOperator& prepared) {
  if (const auto& deflation = prepared.aids().deflation) {
    return static_cast<double>(deflation->modes().vectors().buffer().bytes());
  }
  return multigrid_kept_site_bytes * static_cast<double>(prepared.lattice().local_volume());
}

}  // namespace plaqos::detail
