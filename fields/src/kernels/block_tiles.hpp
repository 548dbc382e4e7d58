#pragma once

#include <plaqos/fields/detail/block_products.hpp>
#include <plaqos/fields/detail/each_vector.hpp>

// A block product takes Y in tiles of as many sources as fit the registers. Each reads all of X.

namespace plaqos::detail {

template <std::floating_point Real>
inline constexpr int wide_tile = 48 / sizeof(Real);

/// Calls `action.template operator()<Real, X, Y>()` with the arithmetic of the product and the
/// types that read the two spans. With no branch on the precision, a GPU can load ahead.
template <class Action>
void with_readers(const FieldSpan& x, const FieldSpan& y, const Action& action) {
  using Singles = SiteVectors<Precision::float32, 1>;
  if (y.precision == Precision::float32 && x.precision == Precision::float32) {
    action.template operator()<float, Singles, Singles>();
  } else if (y.precision == Precision::float32 && x.precision == Precision::fixed16) {
    action.template operator()<float, SiteVectors<Precision::fixed16, 1>, Singles>();
  } else {
    with_widest_real(
        [&]<class Real>() {
          action.template operator()<Real, AnyVectors<Real>, AnyVectors<Real>>();
        },
        x, y);
  }
}

/// Calls `action.template operator()<Width>(first, count)` for runs of Y's sources: one of wide
/// tiles, of which the last may have gaps, and one of up to two single sources.
template <std::floating_point Real, class Action>
void for_each_width(int sources, const Action& action) {
  const int rest = sources % wide_tile<Real>;
  const int narrow = rest <= 2 ? rest : 0;
  if (sources > narrow) action.template operator()<wide_tile<Real>>(0, sources - narrow);
  if (narrow > 0) action.template operator()<1>(sources - narrow, narrow);
}

}  // namespace plaqos::detail
