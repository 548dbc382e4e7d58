#pragma once

#include <plaqos/fields/detail/coefficients.hpp>
#include <plaqos/fields/detail/field_span.hpp>

// Algebra on any number of sources. Factors must be finite. Spans must have the same shape, may
// differ in precision, and may be the same. Nothing here checks that.

namespace plaqos::detail {

void set_zero(const FieldSpan& x);

/// out = x
void assign(const FieldSpan& out, const FieldSpan& x);
/// out = a x
void assign(const FieldSpan& out, const Factors& a, const FieldSpan& x);
/// out = a x + b y
void assign(const FieldSpan& out, const Factors& a, const FieldSpan& x, const Factors& b,
            const FieldSpan& y);

std::vector<double> norm2(const FieldSpan& x);
/// x† y
Coefficients dot(const FieldSpan& x, const FieldSpan& y);

/// The largest magnitude of any real number of each source, which unlike a norm cannot overflow or
/// underflow. Throws if a source holds a NaN or an infinity, naming it by `what` and its number.
std::vector<double> require_finite(const FieldSpan& x, const char* what);

}  // namespace plaqos::detail
