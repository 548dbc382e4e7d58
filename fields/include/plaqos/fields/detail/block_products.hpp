#pragma once

#include <plaqos/fields/detail/coefficients.hpp>
#include <plaqos/fields/detail/field_span.hpp>

// A field of many sources is a tall, thin matrix. The two spans cover the same sites, and may
// differ in sources and precision. The small matrix is [source of x][source of y].

namespace plaqos::detail {

/// X† Y. Unless a span is double precision, short runs of sites are added in single precision
/// first.
Coefficients gram(const FieldSpan& x, const FieldSpan& y);

/// Y += X A, for distinct fields.
void add_combinations(const FieldSpan& y, const FieldSpan& x,
                      std::span<const std::complex<double>> a);

/// With X the sources of all `parts` in turn, replaces its first `columns` by X A. The parts have
/// one precision, single or double. The work space is that of two batches.
void combine_in_place(std::span<const FieldSpan> parts, std::span<const std::complex<double>> a,
                      int columns);

}  // namespace plaqos::detail
