#pragma once

#include <cmath>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <vector>

namespace plaqos::detail {

/// The `largest_element` of any number of sources. Throws if one holds a NaN or an infinity, naming
/// it by `what` and its number.
inline std::vector<double> require_finite(const FieldSpan& field, const char* what) {
  std::vector<double> all;
  for_each_batch(field.sources, [&](int first, int count) {
    const PerSource<double> largest = largest_element(field.slice(first, count));
    for (int s = 0; s < count; ++s) {
      require(std::isfinite(largest[s]), what, ' ', first + s, " holds a NaN or an infinity");
      all.push_back(largest[s]);
    }
  });
  return all;
}

}  // namespace plaqos::detail
