#pragma once

#include <plaqos/operators/wilson/detail/wilson_dirac.hpp>

// Defined in kernels/hop_launch.hpp and kernels/site_term.hpp, and compiled in one file for each
// precision.

namespace plaqos::detail {

/// Only a GPU's default formats are built a second time for that.
constexpr bool wilson_hop_can_sum(Precision precision, int link_reals) {
  return precision == Precision::fixed16 && link_reals == 8;
}

template <Precision P>
void wilson_hop(const WilsonDirac& dirac, const WilsonHopCall& call);

template <Precision P>
void wilson_site_term(const SiteTerm& term, const SiteTermCall& call);

}  // namespace plaqos::detail
