#pragma once

#include <plaqos/gauge/staples.hpp>

namespace plaqos::detail {

template <std::floating_point Real>
using MatricesAround = Halo<ColourMatrix<Real>>;

/// Reads 12 reals of each SU(3) matrix, and rebuilds the third row.
template <std::floating_point Real>
struct TwoRowMatrices {
  MatricesAround<Real> whole;

  TwoRowMatrices(const MatrixHalo& halo) : whole(halo) {}

  PLAQOS_INLINE ColourMatrix<Real> operator()(const Site& x, int mu) const {
    const ColourMatrix<Real> m = whole(x, mu);  // the unused loads are compiled away
    return {{m[0], m[1], third_row(m[0], m[1])}};
  }
};

/// Calls `action.template operator()<Real, Links>()` with what reads `links` in 12 or 18 reals.
template <class Action>
void with_link_reader(const MatrixHalo& links, LinkFormat format, const Action& action) {
  with_real(links.field.precision(), [&]<class Real>() {
    if (format == LinkFormat::reals12) {
      action.template operator()<Real, TwoRowMatrices<Real>>();
    } else {
      action.template operator()<Real, MatricesAround<Real>>();
    }
  });
}

}  // namespace plaqos::detail
