#pragma once

#include <optional>
#include <plaqos/fields/detail/field_span.hpp>
#include <span>
#include <vector>

// The updates of an iteration of multi-shift CG.

namespace plaqos::detail {

/// On source `system` of y and p: y += along_p p + along_r r with the old r, and then
/// p = zeta r + beta p with the new one. If along_p is 0, y is not touched.
struct ShiftedStep {
  int system;
  double along_p, along_r, beta, zeta;
};

/// Those of one source.
struct ShiftedFields {
  FieldSpan y;             ///< double precision
  FieldSpan p, r, next_r;  ///< all double or all single precision
  FieldSpan ap;
  std::optional<FieldSpan> rough_p;  ///< gets the new p of the first step, in 16 bits
};

/// With `alpha`, next_r = r - alpha ap is made together with the steps. Without, it is there
/// already.
void take_steps(const ShiftedFields& fields, std::optional<double> alpha,
                std::span<const ShiftedStep> steps);

}  // namespace plaqos::detail
