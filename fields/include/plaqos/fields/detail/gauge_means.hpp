#pragma once

#include <plaqos/fields/detail/matrix_field.hpp>

namespace plaqos::detail {

struct GaugeMeans {
  double plaquette, link_trace;
};

/// As the functions of those names, in one pass, of the links after rounding them to `precision`.
GaugeMeans gauge_means(const MatrixField& links, Precision precision = Precision::float64);

}  // namespace plaqos::detail
