#pragma once

#include <plaqos/fields/detail/matrix_field.hpp>

namespace plaqos::detail {

/// As `plaquette` and `link_trace`, of the links after rounding them to `precision`.
double mean_plaquette(const MatrixField& links, Precision precision);
double mean_link_trace(const MatrixField& links, Precision precision);

}  // namespace plaqos::detail
