#include <plaqos/solvers/report.hpp>

namespace plaqos {

std::string_view describe(StopReason reason) {
  switch (reason) {
    case StopReason::converged:
      return "converged";
    case StopReason::iteration_limit:
      return "the iteration limit was reached";
    case StopReason::stagnated:
      return "the residual has stopped falling, from rounding or because the method does not suit";
    case StopReason::interrupted:
      return "the caller stopped the solve";
    default:
      return "the solver broke down; the operator may be singular";
  }
}

}  // namespace plaqos
