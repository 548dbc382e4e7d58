#pragma once

#include <plaqos/operators/staggered/detail/staggered_dirac.hpp>

namespace plaqos::detail {

/// Defined in kernels/hop.hpp, and compiled in one file for each precision.
template <Precision P>
void staggered_hop(const StaggeredLinks& links, const StaggeredHopCall& call);

}  // namespace plaqos::detail
