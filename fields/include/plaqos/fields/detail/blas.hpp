#pragma once

#include <plaqos/fields/detail/field_span.hpp>

// Algebra on one batch of sources, each with its own coefficients, which must be finite. Spans
// must have the same shape, may differ in precision, and may be the same. Nothing here checks that.

namespace plaqos::detail {

using Coefficients = PerSource<std::complex<double>>;

void set_zero(const FieldSpan& x);

/// out = x
void assign(const FieldSpan& out, const FieldSpan& x);

/// out = a x
void assign(const FieldSpan& out, const Coefficients& a, const FieldSpan& x);

/// out = a x + b y
void assign(const FieldSpan& out, const Coefficients& a, const FieldSpan& x, const Coefficients& b,
            const FieldSpan& y);

PerSource<double> norm2(const FieldSpan& x);

/// x† y
Coefficients dot(const FieldSpan& x, const FieldSpan& y);

/// The largest magnitude of any real number, which unlike a norm cannot overflow or underflow.
/// Infinite if there is a NaN.
PerSource<double> largest_element(const FieldSpan& x);

inline Coefficients coefficients(std::complex<double> value) { return for_all_sources(value); }

}  // namespace plaqos::detail
