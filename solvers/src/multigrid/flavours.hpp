#pragma once

#include <plaqos/fields/detail/field_span.hpp>

namespace plaqos::detail {

/// Between a Wilson field and one flavour of a doublet, in whichever direction the two are given.
void copy_flavour(const FieldSpan& to, const FieldSpan& from, int flavour);

}  // namespace plaqos::detail
