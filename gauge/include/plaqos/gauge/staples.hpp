#pragma once

#include <plaqos/fields/halo.hpp>

namespace plaqos {

/// What gives the colour matrix on a link as `u(x, mu)`, such as the halo of a gauge field.
template <class Links>
concept LinkReader = SiteAlgebra<std::invoke_result_t<const Links&, Site, int>>;

/// The k-th of the three directions other than mu.
PLAQOS_INLINE int across(int mu, int k) { return k + (k >= mu ? 1 : 0); }

/// `sum` plus the upper and the lower staple in direction nu around the link (x, mu). Their sides
/// are from `u`, and between them is matrix `which` of `middle`. Both need a depth of 1.
template <std::floating_point Real, LinkReader Links, LinkReader Middle>
PLAQOS_INLINE ColourMatrix<Real> add_staples(ColourMatrix<Real> sum, const Links& u, const Site& x,
                                             int mu, int nu, const Middle& middle, int which) {
  const Site below = x.step(nu, -1);
  sum = multiply_add(u(x, nu) * middle(x.step(nu), which), adjoint(u(x.step(mu), nu)), sum);
  return multiply_add(adjoint(u(below, nu)) * middle(below, which), u(below.step(mu), nu), sum);
}

/// The sum of the six paths from x to x + mu that close a plaquette with U_mu(x).
template <LinkReader Links>
PLAQOS_INLINE auto staple_sum(const Links& u, const Site& x, int mu) {
  decltype(u(x, mu)) sum{};
  for (int k = 0; k < 3; ++k) sum = add_staples(sum, u, x, mu, across(mu, k), u, mu);
  return sum;
}

}  // namespace plaqos
