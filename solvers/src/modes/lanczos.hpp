#pragma once

#include "basis.hpp"
#include "filter.hpp"

namespace plaqos::detail {

/// The vectors that `lanczos` wants for `count` modes.
constexpr int lanczos_capacity(int count) {
  return ((3 * count / 2 + batch_sources - 1) / batch_sources + 7) * batch_sources;
}

/// Brings the lowest `count` modes to the front of the basis, as near to `tolerance` as it can, and
/// returns their pairs in that order. Those past the filter's cut need not be the lowest.
std::vector<Pair> lanczos(ModeProblem& problem, const Filter& filter, Basis& basis, int count,
                          double tolerance);

/// The same for a basis that holds the whole space.
std::vector<Pair> diagonalise(ModeProblem& problem, Basis& basis, int count);

}  // namespace plaqos::detail
