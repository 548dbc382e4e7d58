#pragma once

#include <plaqos/fields/momentum_field.hpp>

namespace plaqos::detail {

/// Throws, and changes nothing, unless all `values` lie in su(3) to single precision.
void assign_momenta(MomentumField& momenta, const MatrixField& values);

}  // namespace plaqos::detail
