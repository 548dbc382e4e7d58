#include "method.hpp"

#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/require.hpp>

#include "custom_system.hpp"
#include "multigrid/multigrid_dirac.hpp"

namespace plaqos::detail {
namespace {

const MultigridDirac* multigrid_of(const SolveOptions& options, const Dirac& dirac) {
  const bool wanted = options.solver == Solver::automatic || options.solver == Solver::multigrid;
  return wanted ? dynamic_cast<const MultigridDirac*>(&dirac) : nullptr;
}

/// The lowest in which an operator is applied.
Precision iteration_precision(SolvePrecision precision) {
  switch (precision) {
    case SolvePrecision::double_only:
      return Precision::float64;
    case SolvePrecision::double_single:
      return Precision::float32;
    case SolvePrecision::double_half:
      return Precision::fixed16;
    default:
      // A CPU is bound by arithmetic, to which 16-bit storage only adds.
      return runs_on_gpu() ? Precision::fixed16 : Precision::float32;
  }
}

}  // namespace

void require_problem(const DiracOperator& dirac, const FermionField& source,
                     const SolveOptions& options) {
  const LatticeState& lattice = dirac.lattice().state();
  require_same_lattice(lattice, source.lattice().state(), "the operator and the source");
  require(source.shape().kind == dirac.kind(),
          "the operator acts on another kind of fermion than the source holds");
  lattice.comm.require_shared("the tolerance", {options.tolerance});
  lattice.comm.require_shared("the solver's options",
                              {options.max_iterations, options.solver, options.precision});
  require(options.tolerance > 0, "the tolerance must be positive, not ", options.tolerance);
  require(options.max_iterations >= 0, "the iteration limit cannot be negative");
}

DiracOperator prepared_for(const SolveOptions& options, const DiracOperator& dirac) {
  if (options.solver != Solver::multigrid || multigrid_of(options, dirac.implementation())) {
    return dirac;
  }
  return Multigrid(dirac);
}

Method::Method(const SolveOptions& options, const Dirac& dirac)
    : options_(options),
      multigrid_(multigrid_of(options, dirac)),
      precision_(iteration_precision(options.precision)) {
  // A cycle enlarges low modes by the inverse of the mass, and 16 bits would then lose the rest.
  if (multigrid_ != nullptr && precision_ == Precision::fixed16) precision_ = Precision::float32;
}

KrylovResult Method::run(ReducedSystem& system, const FieldSpan& y, const FieldSpan& c,
                         const KrylovGoal& goal) {
  if (auto* custom = dynamic_cast<CustomSystem*>(&system)) {
    return custom->solve(options_.solver, y, c, goal);
  }
  if (multigrid_ != nullptr) return multigrid_->solve(system, y, c, goal);
  if (options_.solver == Solver::gcr) return flexible_gcr(system, y, c, goal);
  if (options_.solver == Solver::bicgstab) return bicgstab(system, y, c, goal);
  lowers_error_ = true;
  if (system.is_positive()) return conjugate_gradient(system, y, c, goal);

  tried_bicgstab_ =
      options_.solver == Solver::automatic && system.has_one_sided_spectrum() && !bicgstab_failed_;
  if (!tried_bicgstab_) return normal_conjugate_gradient(system, y, c, goal);
  lowers_error_ = false;
  const KrylovResult result = bicgstab(system, y, c, goal);
  bicgstab_failed_ = std::any_of(result.reason.begin(), result.reason.end(), [](StopReason reason) {
    return reason == StopReason::stagnated || reason == StopReason::breakdown;
  });
  return result;
}

bool Method::fall_back() {
  if (tried_bicgstab_) {
    bicgstab_failed_ = true;
    return true;
  }
  if (options_.precision != SolvePrecision::automatic || precision_ == Precision::float64)
    return false;
  precision_ = Precision::float64;
  return true;
}

}  // namespace plaqos::detail
