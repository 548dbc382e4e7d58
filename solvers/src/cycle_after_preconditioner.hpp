#pragma once

#include <plaqos/operators/detail/dirac.hpp>
#include <plaqos/operators/dirac_operator.hpp>

namespace plaqos::detail {

/// An approximate inverse of `system`, for spans like `model`: the caller's preconditioner, and
/// then the multigrid cycle on the residual that it leaves. It may not outlive its arguments.
std::unique_ptr<LinearOperator> cycle_after_preconditioner(const Dirac& dirac,
                                                           const ReducedSystem& system,
                                                           const Aids& aids,
                                                           const FieldSpan& model);

}  // namespace plaqos::detail
