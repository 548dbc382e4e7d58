#pragma once

#include "method.hpp"
#include "scaled_source.hpp"

namespace plaqos::detail {

/// Iterations aim a little below the tolerance, so that rounding seldom costs another round.
inline constexpr double tolerance_margin = 0.9;

/// Improves the guess x for M x = b until it meets the options, or can get no further. Each source
/// has had its `iterations` already.
std::vector<SourceReport> solve_in_rounds(Method& method, const FieldSpan& x, const ScaledSource& b,
                                          const SolveOptions& options, Watcher& watcher,
                                          std::span<const int> iterations);

}  // namespace plaqos::detail
