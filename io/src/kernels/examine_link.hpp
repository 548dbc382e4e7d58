#pragma once

#include <plaqos/comm/detail/reduce.hpp>

#include "link_pattern.hpp"

namespace plaqos::detail {

PLAQOS_INLINE bool is_zero_link(const ColourMatrix<double>& u) {
  return largest_part(u[0], largest_part(u[1], largest_part(u[2]))) == 0;
}

/// 1 / sqrt(1 + x), to rounding for |x| up to `su3_tolerance`, and without a slow division.
PLAQOS_INLINE double inverse_root(double x) { return 1 + x * (-0.5 + x * (0.375 - 0.3125 * x)); }

/// Projects `u`, and returns the squares of the `Su3Errors` that it had.
PLAQOS_INLINE std::array<double, 2> examine(ColourMatrix<double>& u, Projection projection) {
  const ColourVector<double> a = u[0], b = u[1], cross = third_row(a, b);
  const double a_excess = norm2(a) - 1, b_excess = norm2(b) - 1;
  const Complex<double> overlap = dot(a, b);
  const double of_two_rows = a_excess * a_excess + b_excess * b_excess + norm2(overlap);
  const double as_stored = of_two_rows + norm2(u[2] - cross);
  double least = as_stored, sign = 1;
  if (as_stored > 1) {  // 2 for a zero link, and 4 for a negated one
    sign = -1;
    least = is_zero_link(u) ? 0 : std::min(as_stored, of_two_rows + norm2(u[2] + cross));
  }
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
