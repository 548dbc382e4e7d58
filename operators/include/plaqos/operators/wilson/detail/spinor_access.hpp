#pragma once

#include <plaqos/core/detail/spin.hpp>
#include <plaqos/core/detail/tiles.hpp>
#include <plaqos/fields/detail/field_span.hpp>

namespace plaqos::detail {

/// A *column* is one flavour of one source, flavour fastest. A hop treats all columns alike.
inline int columns_of(const FieldSpan& span) { return span.sources * span.components / 4; }

/// What kernels use to read and write one parity of a Wilson field or a doublet.
template <Precision P>
class Spinors {
 public:
  using Real = RealOf<P>;

  // Implicit, so that a kernel's fields are initialised straight from spans.
  Spinors(const FieldSpan& span)
      : data_(span.data), source_stride_(span.source_stride), doublet_(span.components / 8) {}

  PLAQOS_INLINE Spinor<Real> load(int column, int site) const {
    Spinor<Real> v;
    PLAQOS_UNROLL
    for (int spin = 0; spin < 4; ++spin) {
      v[spin / 2].spins[spin % 2] = load_vector<P>(start(column, spin), record(site));
    }
    return v;
  }

  PLAQOS_INLINE void store(int column, int site, const Spinor<Real>& v) const {
    PLAQOS_UNROLL
    for (int spin = 0; spin < 4; ++spin) {
      store_vector<P>(start(column, spin), record(site), v[spin / 2].spins[spin % 2]);
    }
  }

 private:
  // Components lie a whole tile apart. Moving the start rather than the record leaves one address
  // to compute for each site.
  PLAQOS_INLINE std::byte* start(int column, int spin) const {
    constexpr int tile_bytes = tile_width * vector_bytes(P);
    return data_ + (column >> doublet_) * source_stride_ + (column & doublet_) * (4 * tile_bytes) +
           spin * tile_bytes;
  }
  PLAQOS_INLINE int record(int site) const { return vector_record(site, 0, 4 << doublet_); }

  std::byte* data_;
  std::size_t source_stride_;
  int doublet_;  ///< 0 or 1
};

}  // namespace plaqos::detail
