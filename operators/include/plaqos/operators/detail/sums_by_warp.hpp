#pragma once

#include <plaqos/core/colour.hpp>
#include <plaqos/core/detail/teams.hpp>
#include <plaqos/operators/detail/linear_operator.hpp>
#include <plaqos/operators/detail/stencil.hpp>

// The kernels' side of `SumsByWarp`.

namespace plaqos::detail {

template <std::floating_point Real>
PLAQOS_INLINE std::array<Real, step_sum_count> step_terms(const ColourVector<Real>& r,
                                                          const ColourVector<Real>& p,
                                                          const ColourVector<Real>& ap) {
  return {norm2(r), dot(r, p).re, dot(p, ap).re, dot(r, ap).re, norm2(ap)};
}

/// The sums of each warp of each source, in memory.
template <std::floating_point Real>
struct WarpSums {
  Real* data = nullptr;  ///< null if there are none
  int warps = 0;

  WarpSums() = default;
  WarpSums(std::byte* buffer, const FieldSpan& r)
      : data(reinterpret_cast<Real*>(buffer)), warps(r.slots / warp_threads) {}

  PLAQOS_INLINE Real* of(int source, int warp) const {
    return data + (std::size_t{1} * source * warps + warp) * step_sum_count;
  }
};

/// How a hop in precision P leaves them, for N sources from `first`. The whole warp calls `add`,
/// with places that follow each other.
template <Precision P, int Components>
class WarpSumAccess {
 public:
  using Real = RealOf<P>;

  /// `target` may be null. Sources count from the first of `piece`.
  WarpSumAccess(const SumsByWarp* target, const Piece& piece) {
    if (target == nullptr) return;
    r_ = decltype(r_)(sources_of(target->r, piece));
    p_ = decltype(p_)(sources_of(target->p, piece));
    sums_ = {target->buffer.data(), target->r};
    sums_.data = sums_.of(piece.first_source, 0);
  }

  PLAQOS_INLINE bool is_wanted() const { return sums_.data != nullptr; }

  /// For a hop that holds p.
  template <std::size_t N>
  PLAQOS_INLINE void add(int first, int site, int place, const std::array<ColourVector<Real>, N>& p,
                         const std::array<ColourVector<Real>, N>& ap) const {
    std::array<ColourVector<Real>, N> residuals;
    PLAQOS_UNROLL
    for (int s = 0; s < int{N}; ++s) residuals[s] = r_.load(first + s, site);
    PLAQOS_UNROLL
    for (int s = 0; s < int{N}; ++s) store(first + s, place, step_terms(residuals[s], p[s], ap[s]));
  }

  /// For one that does not. `ap(s, component)` is its result.
  template <int N, class Result>
  PLAQOS_INLINE void add(int first, int site, int place, const Result& ap) const {
    PLAQOS_UNROLL
    for (int s = 0; s < N; ++s) {
      std::array<Real, step_sum_count> sums{};
      PLAQOS_UNROLL
      for (int c = 0; c < Components; ++c) {
        const auto terms =
            step_terms(r_.load(first + s, site, c), p_.load(first + s, site, c), ap(s, c));
        PLAQOS_UNROLL
        for (int k = 0; k < step_sum_count; ++k) sums[k] += terms[k];
      }
      store(first + s, place, sums);
    }
  }

 private:
  PLAQOS_INLINE void store(int source, int place,
                           const std::array<Real, step_sum_count>& terms) const {
    store_warp_sums(sums_.of(source, place / warp_threads), place % warp_threads, terms);
  }

  SiteVectors<arithmetic_precision(P), Components> r_;
  SiteVectors<P, Components> p_;
  WarpSums<Real> sums_;
};

}  // namespace plaqos::detail
