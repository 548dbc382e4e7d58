#pragma once

#include <plaqos/core/detail/tiles.hpp>
#include <plaqos/operators/coarse/detail/level_shape.hpp>

namespace plaqos::detail {

/// What kernels use to read and write a single-precision span number by number.
struct LevelNumbers {
  Single* data;
  std::size_t source_stride;
  int sources;
  int site_numbers;
  int step;  ///< from one number of a site to the next

  // Implicit, so that a kernel's fields are initialised straight from spans.
  LevelNumbers(const FieldSpan& span)
      : data(reinterpret_cast<Single*>(span.data)),
        source_stride(span.source_stride / sizeof(Single)),
        sources(span.sources),
        site_numbers(span.site_numbers),
        step(span.order == NumberOrder::tiled ? tile_width : 1) {}

  /// A kernel that takes sources in groups may ask for one past the last, and gets the last.
  PLAQOS_INLINE Single* of(int source) const {
    return data + std::min(source, sources - 1) * source_stride;
  }
  /// Where in a source the first number of a site lies.
  PLAQOS_INLINE int offset(int slot) const {
    return (slot & -step) * site_numbers + ((slot + spinor_turn) & (step - 1));
  }
};

}  // namespace plaqos::detail
