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
  Spinors<P> out, in, y;
  Real a, b;
  int columns;

  PLAQOS_INLINE void operator()(int site) const {
    for (int first = 0; first < columns; first += Flavours) {
      std::array<Spinor<Real>, Flavours> v;
      PLAQOS_UNROLL
      for (int f = 0; f < Flavours; ++f) v[f] = a * in.load(first + f, site);
      if (power == Power::term) {
        term.template multiply<Flavours>(site, v);
      } else {
        term.template divide<Flavours>(site, v);
      }
      PLAQOS_UNROLL
      for (int f = 0; f < Flavours; ++f) {
        if (b != 0) v[f] = v[f] + b * y.load(first + f, site);
        out.store(first + f, site, v[f]);
      }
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
        call.y,
        static_cast<RealOf<P>>(call.a),
        static_cast<RealOf<P>>(call.b),
        columns_of(call.in)};
    launch<128>(lattice.queue, "plaqos::wilson_site_term", lattice.geometry.half_volume(), kernel);
  };
  if (term.flavours == 1) return run.template operator()<1>();
  run.template operator()<2>();
}

}  // namespace plaqos::detail
