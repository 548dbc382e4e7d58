#pragma once

#include <plaqos/core/detail/site_records.hpp>

namespace plaqos::detail {

/// Copies records, times a factor, into a lower precision.
template <Precision P, int Length>
struct RoundRecords {
  SiteRecords<P, Length> out;
  SiteRecords<Precision::float64, Length> in;
  double factor;

  PLAQOS_INLINE void operator()(int site) const {
    for (int k = 0; k < Length; ++k) {
      out.set(site, k, static_cast<RealOf<P>>(factor * in.get(site, k)));
    }
  }
};

}  // namespace plaqos::detail
