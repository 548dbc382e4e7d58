#pragma once

#include <plaqos/fields/detail/matrix_access.hpp>

namespace plaqos::detail {

/// The k-th of the three directions other than mu.
PLAQOS_INLINE int across(int mu, int k) { return k + (k >= mu ? 1 : 0); }

/// sum + S_nu W: the upper and the lower staple in direction nu around the link (site, mu), with
/// sides from `u` and matrix `which` of `middle` between them.
template <class Real>
PLAQOS_INLINE ColourMatrix<Real> add_staples(ColourMatrix<Real> sum, const Matrices<Real>& u,
                                             int nu, const Matrices<Real>& middle, int which,
                                             int site, int ahead, HaloBox::Steps side) {
  const int below = site + side.down;
  sum =
      multiply_add(u(nu, site) * middle(which, site + side.up), adjoint(u(nu, site + ahead)), sum);
  return multiply_add(adjoint(u(nu, below)) * middle(which, below), u(nu, below + ahead), sum);
}

}  // namespace plaqos::detail
