#pragma once

#include <plaqos/solvers/detail/krylov.hpp>

// What lets a method solve a system that does not suit it as it stands.

namespace plaqos::detail {

/// Has `method` solve A K z = c, which has the residual of A y = c with y = K z.
KrylovResult with_linear_preconditioner(KrylovMethod& method, const KrylovSystem& system,
                                        const KrylovGoal& goal);

/// Has `method` solve A A† z = c. Of the two kinds of normal equations, these have the residual of
/// A y = c, so it stops at the right moment.
KrylovResult on_normal_equations(KrylovMethod& method, const KrylovSystem& system,
                                 const KrylovGoal& goal);

/// Conjugate gradients for a positive A, whose preconditioner need not be linear.
KrylovMethod flexible_cg;

}  // namespace plaqos::detail
