// All shifts go together as far as the precision carries. What each has reached is then the guess
// for a solve of its own.

#include <cmath>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/precision.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/solvers/detail/source_groups.hpp>
#include <plaqos/solvers/multi_shift.hpp>

#include "krylov/multi_shift_cg.hpp"
#include "memory_budget.hpp"
#include "problem.hpp"
#include "rounds.hpp"
#include "shifted_refinement.hpp"

namespace plaqos {

using namespace detail;

namespace {

void require_shifts(const Communicator& comm, const LinearOperator& a,
                    const std::vector<double>& shifts) {
  comm.require_shared("the number of shifts", {shifts.size()});
  require(!shifts.empty() && shifts.size() <= most_shifts, "a multi-shift solve takes 1 to ",
          most_shifts, " shifts, not ", shifts.size());
  for (const double shift : shifts) {
    comm.require_shared("each shift", {shift});
    require(Shifted(a, shift).is_positive(), "the shift ", shift,
            " makes the operator negative, or may: ", "the least is ", 0 - a.lower_bound());
  }
}

std::vector<double> tolerances_of(const Communicator& comm, const MultiShiftOptions& options,
                                  std::size_t shifts) {
  comm.require_shared("the number of tolerances", {options.tolerances.size()});
  if (options.tolerances.empty()) return std::vector<double>(shifts, options.tolerance);
  require(options.tolerances.size() == shifts, "there are ", shifts, " shifts, but ",
          options.tolerances.size(), " tolerances");
  for (const double tolerance : options.tolerances) {
    comm.require_shared("each tolerance", {tolerance});
    require(tolerance > 0, "each tolerance must be positive, not ", tolerance);
  }
  return options.tolerances;
}

std::vector<ShiftedOutcome> iterate_together(const LinearOperator& a, const FieldSpan& x,
                                             const FieldSpan& b, std::vector<double> shifts,
                                             std::vector<double> residuals, ShiftResiduals judged,
                                             const SolveOptions& options, Watcher& watcher) {
  const auto lightest = std::ranges::min_element(shifts) - shifts.begin();
  const double least = shifts[lightest];
  for (double& shift : shifts) shift -= least;
  const Precision precision = iteration_precision(options.precision);
  // Past these, the iterated residual falls but the error of the solution does not.
  const double floor =
      precision == Precision::float64 || judged == ShiftResiduals::iterated ? 1e-15 : 1e-6;
  // If refinement must follow anyway, the last shift goes to it early: plain CG is faster alone.
  const int fewest_systems = tolerance_margin * residuals[lightest] < floor ? 2 : 1;
  for (double& residual : residuals) residual = std::max(tolerance_margin * residual, floor);
  return multi_shift_cg(Shifted(a, least), x, b, shifts,
                        {residuals, watcher.has_stopped() ? 0 : options.max_iterations, precision,
                         fewest_systems, watcher});
}

/// x and `outcomes` are by source, and then by shift.
void refine_in_batches(const LinearOperator& a, const FieldSpan& x, const ScaledSource& b,
                       std::span<const double> shifts, std::span<const double> tolerances,
                       const MultiShiftOptions& options, Watcher& watcher,
                       std::span<ShiftedOutcome> outcomes) {
  const int count = static_cast<int>(shifts.size());
  const double each = 1.0 * refinement_fields * x.records() * vector_bytes(x.precision);
  for (int first = 0, width = 0; first < x.sources && !watcher.has_stopped(); first += width) {
    const int source = first / count, shift = first % count;
    width = batch_that_fits(*x.lattice, count - shift, each, options.most_bytes);
    KrylovGoal goal{{}, {}, iteration_precision(options.precision), &watcher};
    for (int k = 0; k < width; ++k) {
      goal.residual.push_back(tolerance_margin * tolerances[shift + k] * b.norm(source));
      goal.max_iterations.push_back(options.max_iterations - outcomes[first + k].iterations);
    }
    refine_together(a, x.slice(first, width), b.span().slice(source, 1),
                    shifts.subspan(shift, width), goal, outcomes.subspan(first, width));
  }
}

SourceReport unrefined(const ShiftedOutcome& outcome, double tolerance, const SolveOptions& options,
                       const Watcher& watcher) {
  const StopReason reason = outcome.residual <= tolerance ? StopReason::converged
                            : outcome.iterations >= options.max_iterations
                                ? StopReason::iteration_limit
                            : watcher.has_stopped() ? StopReason::interrupted
                                                    : StopReason::breakdown;
  return {reason, outcome.iterations, NAN, NAN};
}

/// A direction for each shift, or else the work space of a refinement.
double work_bytes(const FieldSpan& source, std::size_t shifts, const SolveOptions& options) {
  const Precision precision = arithmetic_precision(iteration_precision(options.precision));
  constexpr int of_refinement = 17, beside_directions = 8;
  return 1.0 * source.records() *
         std::max<double>(
             of_refinement * vector_bytes(Precision::float64),
             (static_cast<double>(shifts) + beside_directions) * vector_bytes(precision));
}

SolveResult solve_in_groups(const DiracOperator& dirac, const FermionField& source,
                            const std::vector<double>& shifts, MultiShiftOptions given,
                            const FieldShape& solution,
                            std::chrono::steady_clock::time_point start) {
  const SolveOptions options{.solver = Solver::cg,
                             .progress = given.progress,
                             .most_bytes = given.most_bytes,
                             .ranks_per_lattice = given.ranks_per_lattice};
  SourceGroups groups(dirac.lattice(), options);
  const DiracOperator own = groups.copy_of(dirac, options);
  SolveResult result =
      groups.solve(source, nullptr, solution, options, start,
                   [&](const FermionField& b, const FermionField*, const SolveOptions& how) {
                     given.progress = how.progress;
                     given.most_bytes = how.most_bytes;
                     return solve_multi_shift(own, b, shifts, given);
                   });
  if (given.residuals == ShiftResiduals::iterated)
    result.report.true_residual = result.report.slice_residual = NAN;
  return result;
}

SolveResult solve_shifted(const DiracOperator& dirac, const FermionField& source,
                          const std::vector<double>& shifts, const MultiShiftOptions& given) {
  const auto start = std::chrono::steady_clock::now();
  const LatticeState& lattice = dirac.lattice().state();
  SolveOptions options{given.tolerance, given.max_iterations, Solver::cg,
                       given.precision, given.progress,       given.accuracy};
  require_problem(dirac, source, options);
  const Sites sites = source.shape().sites;
  const std::unique_ptr<ReducedSystem> form =
      sites == Sites::all ? std::make_unique<PlainSystem>(dirac.implementation(), sites)
                          : dirac.implementation().schur_form(sites);
  require(form->is_positive() || form->has_adjoint(),
          "a multi-shift solve needs an operator that is positive, or has an adjoint");
  const Normal normal(*form);
  const LinearOperator& a =
      form->is_positive() ? static_cast<const LinearOperator&>(*form) : normal;
  require_shifts(lattice.comm, a, shifts);
  const std::vector<double> tolerances = tolerances_of(lattice.comm, given, shifts.size());
  lattice.comm.require_shared("the kind of residuals", {given.residuals});
  const std::vector<double> largest = require_finite(source.span(), "source");

  const int sources = source.shape().sources, count = static_cast<int>(shifts.size());
  const FieldShape shape{dirac.kind(), sources * count, sites};
  if (splits_ranks(dirac.lattice(), given.ranks_per_lattice))
    return solve_in_groups(dirac, source, shifts, given, shape, start);
  FermionField x(dirac.lattice(), shape);
  SolveReport report{
      .sources = std::vector<SourceReport>(x.shape().sources),
      .solver = Solver::cg,
      .batch = batch_that_fits(lattice, sources, work_bytes(source.span(), shifts.size(), options),
                               given.most_bytes)};
  if (given.residuals == ShiftResiduals::iterated)
    report.true_residual = report.slice_residual = NAN;
  Watcher watcher(lattice.comm, options);
  for (int first = 0; first < sources; first += report.batch) {
    const int width = std::min(report.batch, sources - first);
    const ScaledSource b(lattice, source.span().slice(first, width),
                         std::span(largest).subspan(first, width), sites);
    const FieldSpan solutions = x.span().slice(first * count, width * count);
    watcher.count_anew();
    std::vector<ShiftedOutcome> shared = iterate_together(
        a, solutions, b.span(), shifts, tolerances, given.residuals, options, watcher);
    // With more sources each shift has a batch anyway, and only 16 bits leave much to refine.
    if (given.residuals != ShiftResiduals::iterated && width < 3 && count > 1 &&
        iteration_precision(options.precision) == Precision::fixed16) {
      refine_in_batches(a, solutions, b, shifts, tolerances, given, watcher, shared);
    }
    for (int k = 0; k < count; ++k) {
      if (given.residuals == ShiftResiduals::iterated) {
        for (int s = 0; s < width; ++s) {
          report.sources[(first + s) * count + k] =
              unrefined(shared[s * count + k], tolerances[k], options, watcher);
        }
        b.unscale(solutions.every(count, k));
        continue;
      }
      std::vector<int> iterations(width);
      for (int s = 0; s < width; ++s) iterations[s] = shared[s * count + k].iterations;
      options.tolerance = tolerances[k];
      const Shifted shifted(a, shifts[k]);
      Method method(shifted, sites, options);
      const std::vector<SourceReport> refined =
          solve_in_rounds(method, solutions.every(count, k), b, options, watcher, iterations);
      for (int s = 0; s < width; ++s) report.sources[(first + s) * count + k] = refined[s];
      b.unscale(solutions.every(count, k));
    }
  }
  return make_result(std::move(x), std::move(report), start);
}

}  // namespace

SolveResult solve_multi_shift(const DiracOperator& dirac, const FermionField& source,
                              const std::vector<double>& shifts, const MultiShiftOptions& options) {
  return dirac.lattice().state().comm.guard(
      [&] { return solve_shifted(dirac, source, shifts, options); });
}

}  // namespace plaqos
