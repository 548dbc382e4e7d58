#pragma once

#include <plaqos/operators/wilson/detail/wilson_dirac.hpp>

// Defined in kernels/hop.hpp and kernels/site_term.hpp, and compiled in one file for each
// precision.

namespace plaqos::detail {

template <Precision P>
void wilson_hop(const WilsonDirac& dirac, const WilsonHopCall& call);

template <Precision P>
void wilson_site_term(const SiteTerm& term, const SiteTermCall& call);

}  // namespace plaqos::detail
