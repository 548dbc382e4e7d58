#include "method.hpp"

#include <plaqos/core/detail/backend.hpp>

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
                         const KrylovGoal& goal) const {
  return conjugate_gradient(system, y, c, goal);
}

bool Method::fall_back() {
  if (options_.precision != SolvePrecision::automatic || precision_ == Precision::float64)
    return false;
  precision_ = Precision::float64;
  return true;
}

}  // namespace plaqos::detail
