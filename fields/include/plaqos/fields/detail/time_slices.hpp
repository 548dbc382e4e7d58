#pragma once

#include <plaqos/fields/detail/field_span.hpp>
#include <vector>

// A fermion field, one global time slice at a time. Arrays are [source][t].

namespace plaqos::detail {

/// The norm of each slice. It stays right where its square would underflow, down to 1e-300.
std::vector<double> slice_norms(const FieldSpan& x);

/// Multiplies each slice by its factor.
void scale_slices(const FieldSpan& x, const std::vector<double>& factors);

/// Zeroes the first slice and the last.
void zero_end_slices(const FieldSpan& x);

}  // namespace plaqos::detail
