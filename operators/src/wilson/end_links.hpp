#pragma once

#include <plaqos/fields/detail/matrix_field.hpp>

namespace plaqos::detail {

/// A copy in which the time links that touch the first or the last time slice are zero.
MatrixField without_end_links(const MatrixField& links);

}  // namespace plaqos::detail
