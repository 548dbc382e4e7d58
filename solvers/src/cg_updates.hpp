#pragma once

#include <plaqos/fields/detail/field_span.hpp>

// The vector updates of conjugate gradients, each in one pass over memory.

namespace plaqos::detail {

struct ResidualSums {
  PerSource<double> norm2;   ///< of the new residual
  PerSource<double> change;  ///< Re new† (new - old)
};

/// r -= alpha ap
ResidualSums update_residual(const FieldSpan& r, const PerSource<double>& alpha,
                             const FieldSpan& ap);

/// x += alpha p, and then p = r + beta p
void update_direction(const FieldSpan& x, const PerSource<double>& alpha, const FieldSpan& p,
                      const PerSource<double>& beta, const FieldSpan& r);

}  // namespace plaqos::detail
