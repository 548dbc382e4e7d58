#pragma once

#include <plaqos/solvers/detail/krylov.hpp>

#include "krylov/multi_shift_cg.hpp"

namespace plaqos::detail {

/// What `refine_together` takes for each shift, in fields of double precision.
inline constexpr int refinement_fields = 9;

/// Improves the solutions x of (A + shift) x = b, one for each shift, by CG on all as one batch,
/// in which they share the links. b is one source, and the goal's residuals are those of x.
/// Adds to the iterations of the `outcomes`. The caller checks the results.
void refine_together(const LinearOperator& a, const FieldSpan& x, const FieldSpan& b,
                     std::span<const double> shifts, KrylovGoal goal,
                     std::span<ShiftedOutcome> outcomes);

}  // namespace plaqos::detail
