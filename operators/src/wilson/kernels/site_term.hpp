#pragma once

#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/launch.hpp>
#include <plaqos/operators/wilson/detail/site_term_access.hpp>
#include <plaqos/operators/wilson/detail/spinor_access.hpp>

#include "wilson/kernel_instances.hpp"

namespace plaqos::detail {

/// A SiteTermCall.
template <Precision P, int Flavours>
struct ApplySiteTerm {
  using Real = RealOf<P>;

  SiteTermAccess<P> term;
  Power power;
  Spinors<P> out, in;
  Real a;
  int columns;

  PLAQOS_INLINE void operator()(int site) const {
    for (int first = 0; first < columns; first += Flavours) {
      Columns<Real, Flavours> v{};
      if (power == Power::term) {
        term.add_product(site, a, in, first, v);
      } else {
        in.add_to(v, a, first, site);
        term.divide(site, v);
      }
      PLAQOS_UNROLL
      for (int f = 0; f < Flavours; ++f) out.store(first + f, site, v[f]);
    }
  }
};

template <Precision P>
void wilson_site_term(const SiteTerm& term, const SiteTermCall& call) {
  const LatticeState& lattice = *call.in.lattice;
  const auto run = [&]<int Flavours>() {
    const ApplySiteTerm<P, Flavours> kernel{
        {term, parity_of(call.out.sites), call.dagger, CacheUse::keep},
        call.power,
        call.out,
        call.in,
        static_cast<RealOf<P>>(call.a),
        columns_of(call.in)};
    launch<128>(lattice.queue, "plaqos::wilson_site_term", lattice.geometry.half_volume(), kernel);
  };
  if (term.flavours == 1) return run.template operator()<1>();
  run.template operator()<2>();
}

}  // namespace plaqos::detail
