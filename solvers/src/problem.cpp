#include "problem.hpp"

#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/fields/detail/time_slices.hpp>
#include <plaqos/operators/detail/dirac.hpp>

namespace plaqos::detail {

void require_problem(const DiracOperator& dirac, const FermionField& source,
                     const SolveOptions& options) {
  const LatticeState& lattice = dirac.lattice().state();
  require_same_lattice(lattice, source.lattice().state(), "the operator and the source");
  require(source.shape().kind == dirac.kind(),
          "the operator acts on another kind of fermion than the source holds");
  lattice.comm.require_shared("the tolerance", {options.tolerance});
  lattice.comm.require_shared("the solver's options",
                              {options.max_iterations, options.solver, options.precision,
                               options.accuracy, options.progress_every});
  lattice.comm.require_shared("the shape of the source",
                              {source.shape().sources, source.shape().sites});
  require(options.tolerance > 0, "the tolerance must be positive, not ", options.tolerance);
  require(options.progress_every >= 1, "progress_every must be at least 1");
  require(options.max_iterations >= 0, "the iteration limit cannot be negative");
  if (!dirac.implementation().has_empty_end_slices()) return;
  const std::vector<double> norms = slice_norms(source.span());
  const std::size_t slices = dirac.lattice().extents()[3];
  for (std::size_t first = 0; first < norms.size(); first += slices) {
    require(norms[first] == 0 && norms[first + slices - 1] == 0, "with openQCD's boundary, quarks ",
            "live on the time slices 1 to ", slices - 2, ", but source ", first / slices,
            " is not zero beyond them");
  }
}

SolveResult make_result(FermionField solution, SolveReport report,
                        std::chrono::steady_clock::time_point start) {
  require_finite(solution.span(), "the scale of the source is too large: solution");
  for (const SourceReport& source : report.sources) {
    if (report.converged) report.reason = source.reason;
    report.converged = report.reason == StopReason::converged;
    report.iterations = std::max(report.iterations, source.iterations);
    report.true_residual = std::max(report.true_residual, source.true_residual);
    report.slice_residual = std::max(report.slice_residual, source.slice_residual);
  }
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return {std::move(solution), std::move(report)};
}

}  // namespace plaqos::detail
