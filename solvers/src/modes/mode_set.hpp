#pragma once

#include <plaqos/operators/detail/origin.hpp>
#include <plaqos/solvers/modes.hpp>

namespace plaqos::detail {

struct ModeSet {
  FermionField vectors;
  std::vector<double> values, residuals;
  Origin origin;
  double top;  ///< a little above the largest eigenvalue of all
  double tolerance;
  bool converged;
};

}  // namespace plaqos::detail
