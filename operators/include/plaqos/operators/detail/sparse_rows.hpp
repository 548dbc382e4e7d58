#pragma once

#include <plaqos/operators/dirac_operator.hpp>

namespace plaqos::detail {

struct SparseEntry {
  int column;
  std::complex<double> value;
};

/// The matrix that `to_crs_matrix` describes, in host memory. Throws if it has more rows or entries
/// than the caller's index types can count.
std::vector<std::vector<SparseEntry>> sparse_rows(const DiracOperator& dirac, Sites sites,
                                                  double most_rows, double most_entries);

}  // namespace plaqos::detail
