#pragma once

#include <plaqos/fields/detail/blas.hpp>

// The vector updates of BiCGStab and GCR, each in one pass over memory.

namespace plaqos::detail {

/// The sums of one source of two fields x and y.
struct Overlap {
  std::complex<double> dot;  ///< x† y
  double x_norm2, y_norm2;
};

std::vector<Overlap> overlap(const FieldSpan& x, const FieldSpan& y);

/// y -= a z, and then overlap(x, y). x is not y.
std::vector<Overlap> subtract_and_overlap(const FieldSpan& x, const FieldSpan& y,
                                          const Coefficients& a, const FieldSpan& z);

/// out = x + a y + b z, where `out` may be any of the three.
void add_two(const FieldSpan& out, const FieldSpan& x, const Coefficients& a, const FieldSpan& y,
             const Coefficients& b, const FieldSpan& z);

/// False for a coefficient that is not a number, or that could overflow single precision.
inline bool is_usable(std::complex<double> coefficient) { return std::abs(coefficient) < 1e18; }

}  // namespace plaqos::detail
