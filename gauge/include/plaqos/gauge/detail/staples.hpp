#pragma once

#include <plaqos/fields/detail/matrix_access.hpp>

// What the kernels of smearing, of the forces and of the heat bath share.

namespace plaqos::detail {

/// Reads 12 reals of each SU(3) matrix, and rebuilds the third row.
template <std::floating_point Real>
struct TwoRowMatrices {
  Matrices<Real> whole;

  TwoRowMatrices(const MatrixField& field) : whole(field) {}

  PLAQOS_INLINE ColourMatrix<Real> operator()(int matrix, int site) const {
    const ColourMatrix<Real> m = whole(matrix, site);  // the unused loads are compiled away
    return {{m[0], m[1], third_row(m[0], m[1])}};
  }
};

/// Calls `action.template operator()<Real, Links>()` with what reads `links` in 12 or 18 reals.
template <class Action>
void with_link_reader(const MatrixField& links, LinkFormat format, const Action& action) {
  with_real(links.precision(), [&]<class Real>() {
    if (format == LinkFormat::reals12) {
      action.template operator()<Real, TwoRowMatrices<Real>>();
    } else {
      action.template operator()<Real, Matrices<Real>>();
    }
  });
}

/// The k-th of the three directions other than mu.
PLAQOS_INLINE int across(int mu, int k) { return k + (k >= mu ? 1 : 0); }

/// sum + S_nu W: the upper and the lower staple in direction nu around the link (site, mu), with
/// sides from `u` and matrix `which` of `middle` between them.
template <class Real, class Links>
PLAQOS_INLINE ColourMatrix<Real> add_staples(ColourMatrix<Real> sum, const Links& u, int nu,
                                             const Matrices<Real>& middle, int which, int site,
                                             int ahead, HaloBox::Steps side) {
  const int below = site + side.down;
  sum =
      multiply_add(u(nu, site) * middle(which, site + side.up), adjoint(u(nu, site + ahead)), sum);
  return multiply_add(adjoint(u(nu, below)) * middle(which, below), u(nu, below + ahead), sum);
}

/// The sum of the six paths from x to x + mu that close a plaquette with U_mu(x).
PLAQOS_INLINE ColourMatrix<double> plaquette_staples(const HaloBox& box, const Matrices<double>& u,
                                                     int lexicographic, int mu) {
  const int site = box.site(lexicographic);
  const int ahead = box.steps(lexicographic, mu).up;
  ColourMatrix<double> sum{};
  for (int k = 0; k < 3; ++k) {
    const int nu = across(mu, k);
    sum = add_staples(sum, u, nu, u, mu, site, ahead, box.steps(lexicographic, nu));
  }
  return sum;
}

}  // namespace plaqos::detail
