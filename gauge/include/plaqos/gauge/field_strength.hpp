#pragma once

#include <plaqos/core/su3_algebra.hpp>
#include <plaqos/gauge/path.hpp>

namespace plaqos {

/// Q_mu,nu: the sum of the four plaquettes at x that turn from mu to nu. `u` needs a depth of 1.
template <std::floating_point Real>
PLAQOS_INLINE ColourMatrix<Real> clover_leaves(const Halo<ColourMatrix<Real>>& u, const Site& x,
                                               int mu, int nu) {
  const auto corner = [&](Leg first, Leg second) {
    return link_towards(u, x, first.mu, first.steps) *
           link_towards(u, x.step(first.mu, first.steps), second.mu, second.steps);
  };
  ColourMatrix<Real> sum{};
  Leg a{mu}, b{nu};
  for (int leaf = 0; leaf < 4; ++leaf) {
    sum = multiply_add(corner(a, b), adjoint(corner(b, a)), sum);
    const Leg back{a.mu, -a.steps};
    a = b;
    b = back;
  }
  return sum;
}

/// F_mu,nu: a quarter of the traceless anti-Hermitian part of the leaves.
template <std::floating_point Real>
PLAQOS_INLINE ColourMatrix<Real> field_strength(const Halo<ColourMatrix<Real>>& u, const Site& x,
                                                int mu, int nu) {
  return traceless_antihermitian(clover_leaves(u, x, mu, nu)) / 4;
}

}  // namespace plaqos
