#include "method.hpp"

#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/precision.hpp>
#include <plaqos/operators/wilson/detail/wilson_dirac.hpp>

#include "cycle_after_preconditioner.hpp"
#include "modes/deflation.hpp"

namespace plaqos::detail {
namespace {

KrylovMethod& krylov_method(Solver solver) {
  switch (solver) {
    case Solver::cg:
    case Solver::deflated:
      return conjugate_gradient;
    case Solver::bicgstab:
      return bicgstab;
    default:
      return flexible_gcr;
  }
}

/// With so good a preconditioner, an earlier restart loses little, so a large batch gets one. And a
/// few cycles without progress show that there will be none.
void fit_to_multigrid(KrylovGoal& goal, const FieldSpan& c) {
  constexpr double budget_bytes = 5e9;
  const double step_bytes = 2.0 * c.sources * c.records() * vector_bytes(goal.precision);
  goal.cycle_length = static_cast<int>(std::clamp(budget_bytes / step_bytes, 4.0, 8.0));
  goal.patience = 20;
}

}  // namespace

Precision iteration_precision(SolvePrecision precision) {
  switch (precision) {
    case SolvePrecision::double_only:
      return Precision::float64;
    case SolvePrecision::double_single:
      return Precision::float32;
    case SolvePrecision::double_half:
      return Precision::fixed16;
    default:
      return tuning().storage;
  }
}

Method::Method(const LinearOperator& m, Sites sites, const SolveOptions& options)
    : m_(m),
      sites_(sites),
      options_(options),
      precision_(iteration_precision(options.precision)),
      solver_(options.solver) {}

Method::Method(const DiracOperator& dirac, const SolveOptions& options)
    : Method(dirac.implementation(), dirac.aids().preconditioned_sites, options) {
  dirac_ = &dirac.implementation();
  aids_ = dirac.aids();
  if (options.solver != Solver::automatic && options.solver != Solver::multigrid)
    aids_.set_up.reset();
  if (options.solver != Solver::automatic && options.solver != Solver::deflated)
    aids_.deflation.reset();
  // A cycle enlarges low modes by the inverse of the mass, and 16 bits would then lose the rest.
  if (aids_.set_up) precision_ = arithmetic_precision(precision_);
}

double Method::work_fields() const {
  constexpr double of_rounds = 3;  // the scaled source, the residual and a trial solution
  const std::unique_ptr<ReducedSystem> system = reduced_system(Sites::even);
  const Solver solver = choose(*system);
  const bool may_be_double = options_.precision == SolvePrecision::automatic && !aids_.set_up;
  const double low = may_be_double ? 1 : vector_bytes(arithmetic_precision(precision_)) / 48.0;
  const int kept = solver == Solver::multigrid ? 40 : solver == Solver::gcr ? 25 : 9;
  // The caller's maps have an input and an output of their own, in two precisions.
  const double callers = aids_.preconditioner ? 4 : 0;
  return of_rounds + callers + (system->sites() == Sites::all ? 1 : 0.5) * (6 + kept * low);
}

std::unique_ptr<ReducedSystem> Method::reduced_system(Sites parity) const {
  if (aids_.deflation) return aids_.deflation->system();
  if (dirac_ != nullptr && !aids_.preconditioner) return dirac_->reduced_system(parity);
  if (dirac_ != nullptr && sites_ != Sites::all) return dirac_->schur_form(sites_);
  return std::make_unique<PlainSystem>(m_, sites_);
}

Solver Method::choose(const ReducedSystem& system) const {
  if (options_.solver != Solver::automatic) return options_.solver;
  if (aids_.set_up) return Solver::multigrid;
  if (aids_.deflation) return Solver::deflated;
  if (aids_.preconditioner) return Solver::gcr;
  if (system.is_positive()) return Solver::cg;
  if (system.has_one_sided_spectrum() && !bicgstab_failed_) return Solver::bicgstab;
  return system.has_adjoint() ? Solver::cg : Solver::gcr;
}

KrylovResult Method::run(const ReducedSystem& system, const FieldSpan& y, const FieldSpan& c,
                         KrylovGoal goal) {
  solver_ = choose(system);
  goal.precision = precision_;
  const bool is_built_in =
      dirac_ != nullptr &&
      (as_staggered(*dirac_) != nullptr || dynamic_cast<const WilsonDirac*>(dirac_) != nullptr);
  if (is_built_in && !aids_.preconditioner && !c.lattice->geometry.any_halo()) {
    goal.launches = Launches::replayed;
  }
  std::unique_ptr<LinearOperator> cycle;
  if (aids_.set_up) {
    fit_to_multigrid(goal, c);
    const FieldSpan model = c.with(precision_);
    cycle = aids_.preconditioner ? cycle_after_preconditioner(*dirac_, system, aids_, model)
                                 : aids_.set_up->make_inverse(model);
  }
  KrylovResult result = krylov_method(solver_)(
      {system, y, c, cycle ? cycle.get() : aids_.preconditioner.get(), aids_.deflation.get(),
       aids_.deflation ? aids_.deflation->iterations_per_digit() : 0},
      goal);
  for (const StopReason reason : result.reason) {
    bicgstab_failed_ |= reason == StopReason::stagnated || reason == StopReason::breakdown;
  }
  return result;
}

// Where multigrid stalls far above rounding errors, the operator is singular, and cycles are dear.
double Method::most_left(StopReason reason) const {
  return aids_.set_up && reason == StopReason::stagnated ? 1e-3 : 0.5;
}

bool Method::fall_back() {
  if (aids_.set_up) return false;  // a cycle is single precision anyway
  if (options_.solver == Solver::automatic && solver_ == Solver::bicgstab) {
    bicgstab_failed_ = true;
    return true;
  }
  if (options_.precision != SolvePrecision::automatic || precision_ == Precision::float64)
    return false;
  precision_ = Precision::float64;
  return true;
}

}  // namespace plaqos::detail
