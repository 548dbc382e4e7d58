#include <plaqos/solvers/detail/krylov.hpp>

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

SolveReport detail::summarise(std::vector<SourceReport> sources, double seconds) {
  SolveReport report;
  for (const SourceReport& source : sources) {
    if (report.converged) report.reason = source.reason;
    report.converged = report.reason == StopReason::converged;
    report.iterations = std::max(report.iterations, source.iterations);
    report.true_residual = std::max(report.true_residual, source.true_residual);
  }
  report.seconds = seconds;
  report.sources = std::move(sources);
  return report;
}

}  // namespace plaqos
