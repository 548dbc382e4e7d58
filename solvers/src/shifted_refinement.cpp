#include "shifted_refinement.hpp"

#include <cmath>
#include <plaqos/fields/detail/blas.hpp>

namespace plaqos::detail {

void refine_together(const LinearOperator& a, const FieldSpan& x, const FieldSpan& b,
                     std::span<const double> shifts, KrylovGoal goal,
                     std::span<ShiftedOutcome> outcomes) {
  const FieldStorage r("residuals of the shifts", x, Precision::float64);
  const FieldStorage y("corrections of the shifts", x, Precision::float64);
  a.apply(r.span, x, Dagger::no);
  for (int k = 0; k < x.sources; ++k) {
    const FieldSpan own = r.span.slice(k, 1);
    assign(own, -1, own, -shifts[k], x.slice(k, 1));
    assign(own, 1, own, 1, b);
  }

  std::vector<double> sizes = norm2(r.span);
  Coefficients to_unit(x.sources);
  for (int k = 0; k < x.sources; ++k) {
    if (!std::isfinite(sizes[k])) return;
    sizes[k] = std::sqrt(sizes[k]);
    to_unit[k] = sizes[k] > goal.residual[k] && std::isnormal(sizes[k]) ? 1 / sizes[k] : 0;
    goal.residual[k] = std::max(goal.residual[k] * to_unit[k].real(), 1e-15);
  }
  assign(r.span, to_unit, r.span);

  // The least shift goes into the operator, which keeps it positive.
  const double least = std::ranges::min(shifts);
  std::vector<double> above(shifts.begin(), shifts.end());
  for (double& shift : above) shift -= least;
  const KrylovResult result =
      conjugate_gradient({.a = Shifted(a, least), .y = y.span, .c = r.span, .shifts = above}, goal);
  for (int k = 0; k < x.sources; ++k) {
    outcomes[k].iterations += result.iterations[k];
    if (result.reason[k] == StopReason::breakdown) continue;
    assign(x.slice(k, 1), 1, x.slice(k, 1), sizes[k], y.span.slice(k, 1));
  }
}

}  // namespace plaqos::detail
