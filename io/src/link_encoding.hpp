#pragma once

#include <bit>
#include <plaqos/core/detail/portable.hpp>
#include <plaqos/core/detail/precision.hpp>

namespace plaqos::detail {

/// What a record of a gauge file holds, and how the records follow each other.
enum class LinkOrder {
  xyzt,      ///< a site's links in this order; x runs fastest, then y, z, t
  tzyx,      ///< the same with the links reversed
  odd_sites  ///< U_mu(x), U_mu(x - mu) of an odd site for mu = t, x, y, z; z runs fastest, then y,
             ///< x
};

struct LinkEncoding {
  Precision precision;
  std::endian byte_order;
  int rows = 3;
  LinkOrder order = LinkOrder::xyzt;

  PLAQOS_INLINE int record_links() const { return order == LinkOrder::odd_sites ? 8 : 4; }
  int link_bytes() const { return 6 * rows * real_bytes(precision); }
  int site_bytes() const { return 4 * link_bytes(); }
  int record_bytes() const { return record_links() * link_bytes(); }
};

}  // namespace plaqos::detail
