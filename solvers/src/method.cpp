#include "method.hpp"

#include <plaqos/core/detail/backend.hpp>

#include "custom_system.hpp"

namespace plaqos::detail {
namespace {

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

Method::Method(const SolveOptions& options)
    : options_(options), precision_(iteration_precision(options.precision)) {}

KrylovResult Method::run(ReducedSystem& system, const FieldSpan& y, const FieldSpan& c,
                         const KrylovGoal& goal) {
  if (auto* custom = dynamic_cast<CustomSystem*>(&system)) {
    return custom->solve(options_.solver, y, c, goal);
  }
  if (options_.solver == Solver::gcr) return flexible_gcr(system, y, c, goal);
  if (options_.solver == Solver::bicgstab) return bicgstab(system, y, c, goal);
  if (system.is_positive()) return conjugate_gradient(system, y, c, goal);

  tried_bicgstab_ =
      options_.solver == Solver::automatic && system.has_one_sided_spectrum() && !bicgstab_failed_;
  if (!tried_bicgstab_) return normal_conjugate_gradient(system, y, c, goal);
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
