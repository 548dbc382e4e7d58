#pragma once

#include <plaqos/comm/detail/reduce.hpp>

#include "link_pattern.hpp"

namespace plaqos::detail {

PLAQOS_INLINE bool is_zero_link(const ColourMatrix<double>& u) {
  double size = 0;
  PLAQOS_UNROLL_ON_CPU_TOO
  for (int k = 0; k < 9; ++k) size += std::abs(u[k / 3][k % 3].re) + std::abs(u[k / 3][k % 3].im);
  return size == 0;
}

/// 1 / sqrt(1 + x), to rounding for |x| up to `su3_tolerance`, and without a slow division.
PLAQOS_INLINE double inverse_root(double x) { return 1 + x * (-0.5 + x * (0.375 - 0.3125 * x)); }

/// Projects `u`, and returns the squares of the `Su3Errors` that it had. It has no branch
/// on the numbers, so that a CPU can take several links at once.
PLAQOS_INLINE std::array<double, 2> examine(ColourMatrix<double>& u, Projection projection) {
  const ColourVector<double> a = u[0], b = u[1], cross = third_row(a, b);
  const double a_excess = norm2(a) - 1, b_excess = norm2(b) - 1;
  const Complex<double> overlap = dot(a, b);
  const double of_two_rows = a_excess * a_excess + b_excess * b_excess + norm2(overlap);
  const double as_stored = of_two_rows + norm2(u[2] - cross);
  const double if_negated = (is_zero_link(u) ? 0 : 1) * (of_two_rows + norm2(u[2] + cross));
  const double least = if_negated < as_stored ? if_negated : as_stored;
  // `as_stored` is 2 for a zero link, and 4 for a negated one.
  const double sign = as_stored > 1 ? -1 : 1;
  if (projection == Projection::su3) {
    // Gram-Schmidt as in `reunitarised`, from the products that the error needs anyway.
    const double a_scale = inverse_root(a_excess), a_weight = a_scale * a_scale;
    const double b_scale = inverse_root(b_excess - a_weight * norm2(overlap));
    u = {{a_scale * a, b_scale * multiply_add(-a_weight * overlap, a, b),
          sign * a_scale * b_scale * cross}};
  }
  return {as_stored, least};
}

}  // namespace plaqos::detail
