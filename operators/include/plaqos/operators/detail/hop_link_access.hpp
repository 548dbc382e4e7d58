#pragma once

#include <plaqos/core/detail/link_compression.hpp>
#include <plaqos/core/detail/site_records.hpp>
#include <plaqos/operators/detail/hop_links.hpp>
#include <plaqos/operators/detail/stencil.hpp>

namespace plaqos::detail {

/// How to load data of which a hop reads `bytes` on each parity.
inline CacheUse cache_use_for(const Queue& queue, std::size_t bytes) {
  return 2 * bytes <= cache_bytes(queue) * 3 / 4 ? CacheUse::keep : CacheUse::streaming;
}

/// What a hop kernel uses to read the HopLinks of one parity, stored in N reals each.
template <Precision P, int N>
struct HopLinkAccess {
  using Real = RealOf<P>;

  SiteRecords<P, 8 * N> records;
  /// Of the boundary phase times an SU(3) link; 12 and 8 reals do not store it.
  std::array<Complex<Real>, 4> edge_determinant;

  HopLinkAccess() = default;
  HopLinkAccess(const HopLinks& links, int parity, CacheUse use)
      : records{links.records().data(P, parity), use}, edge_determinant{} {
    for (int mu = 0; mu < 4; ++mu) {
      const std::complex<double> phase = links.boundary()[mu];
      edge_determinant[mu] = cast<Real>(phase * phase * phase);
    }
  }

  /// The matrix that multiplies the neighbour of local site x along `hop`, but for the factor
  /// `HopLinks::scale`. `sign` is the staggered phase, if the links carry one.
  PLAQOS_INLINE ColourMatrix<Real> matrix(const Reals<Real, N>& reals, const Neighbourhood& around,
                                          int hop, int sign = 1) const {
    const ColourMatrix<Real> link =
        expand_link<N>(reals, static_cast<Real>(sign) * determinant(around, hop));
    return is_forward(hop) ? link : adjoint(link);
  }

  /// The reals of that matrix.
  PLAQOS_INLINE Reals<Real, N> stored(int site, int hop) const {
    return records.template load<N>(site, hop * N, N < 18 ? fixed_scale_for(1) : 1);
  }

  /// Of the stored link, but for a staggered phase.
  PLAQOS_INLINE Complex<Real> determinant(const Neighbourhood& around, int hop) const {
    const Geometry& geometry = around.geometry;
    const int mu = direction_of(hop);
    const int edge = is_forward(hop) ? geometry.global_extent[mu] - 1 : 0;
    return around.x[mu] + geometry.origin[mu] == edge ? edge_determinant[mu] : Complex<Real>{1, 0};
  }
};

}  // namespace plaqos::detail
