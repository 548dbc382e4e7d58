#pragma once

#include <plaqos/core/complex.hpp>

#include "slots.hpp"

// The kernels of BiCGStab. It breaks down when the residual, or the image of the search direction,
// has no overlap with the fixed *shadow* vector. A source that meets this restarts, with its
// present residual as the shadow.

namespace plaqos::detail {

struct BiCgSlot : Slot {
  Complex<double> rho;  ///< shadow† r
  Complex<double> alpha, omega;
  Complex<double> beta_per_rho, beta;
  bool must_restart = true;  ///< whatever the next rho is
  bool restarts = true;
};

/// By slot. The step is in the precision of the others' arithmetic.
struct BiCgFields {
  FieldSpan step, r, shadow, p, ap, ar;
};

/// Queues one iteration. The first after a reliable update takes its rho afresh.
void iterate_bicgstab(const LinearOperator& a, const BiCgFields& fields,
                      const Iteration<BiCgSlot>& now);

}  // namespace plaqos::detail
