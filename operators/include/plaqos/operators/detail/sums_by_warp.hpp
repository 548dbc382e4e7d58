#pragma once

#include <plaqos/core/colour.hpp>
#include <plaqos/core/detail/teams.hpp>
#include <plaqos/fields/detail/vector_access.hpp>
#include <plaqos/operators/detail/linear_operator.hpp>

// The kernels' side of `SumsByWarp`.

namespace plaqos::detail {

template <std::floating_point Real>
PLAQOS_INLINE std::array<Real, step_sum_count> step_terms(const ColourVector<Real>& r,
                                                          const ColourVector<Real>& p,
                                                          const ColourVector<Real>& ap) {
  return {norm2(r), dot(r, p).re, dot(p, ap).re, dot(r, ap).re, norm2(ap)};
}

/// Where a hop in precision P leaves the sums of each of its warps.
template <Precision P>
struct WarpSumAccess {
  using Real = RealOf<P>;

  SiteVectors<arithmetic_precision(P), 1> r;
  Real* sums = nullptr;  ///< [source][warp][sum]; null if none are wanted
  int warps = 0;

  WarpSumAccess() = default;
  explicit WarpSumAccess(const SumsByWarp& target)
      : r(target.r), sums(target.buffer.data<Real>()), warps(target.r.slots / warp_threads) {}

  PLAQOS_INLINE Real* of(int source, int warp) const {
    return sums + (std::size_t{1} * source * warps + warp) * step_sum_count;
  }

  /// For N sources from `first`. The whole warp calls this, with places that follow each other.
  template <std::size_t N>
  PLAQOS_INLINE void add(int first, int site, int place, const std::array<ColourVector<Real>, N>& p,
                         const std::array<ColourVector<Real>, N>& ap) const {
    std::array<ColourVector<Real>, N> residuals;
    PLAQOS_UNROLL
    for (int s = 0; s < int{N}; ++s) residuals[s] = r.load(first + s, site);
    PLAQOS_UNROLL
    for (int s = 0; s < int{N}; ++s) {
      store_warp_sums(of(first + s, place / warp_threads), place % warp_threads,
                      step_terms(residuals[s], p[s], ap[s]));
    }
  }
};

}  // namespace plaqos::detail
