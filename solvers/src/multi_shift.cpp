// All shifts go together as far as the precision carries. Then each has its true residual computed,
// and is refined by plain CG for as long as that is above the tolerance.

#include <chrono>
#include <cmath>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/finite.hpp>
#include <plaqos/solvers/detail/krylov.hpp>
#include <plaqos/solvers/multi_shift.hpp>

#include "method.hpp"
#include "multi_shift_cg.hpp"
#include "scaled_source.hpp"
#include "watcher.hpp"

namespace plaqos {

using namespace detail;

namespace {

/// 4m² + shift - D² is the Schur form at another mass.
class ShiftedSystem {
 public:
  ShiftedSystem(const StaggeredOperator& dirac, double shift, Sites parity)
      : dirac_(dirac.with_mass(std::sqrt(dirac.mass() * dirac.mass() + shift / 4))),
        form_(dirac_.implementation().schur_form(parity)) {}

  ReducedSystem& form() const { return *form_; }

 private:
  StaggeredOperator dirac_;
  std::unique_ptr<ReducedSystem> form_;
};

/// Solves for one source, which is not zero.
class SourceSolve {
 public:
  SourceSolve(const StaggeredOperator& dirac, const FieldSpan& source, double largest,
              const SolveOptions& options, Watcher& watcher)
      : dirac_(dirac),
        options_(options),
        watcher_(watcher),
        method_(options, dirac.implementation()),
        b_(dirac.lattice().state(), source, {&largest, 1}, source.sites),
        r_("residual", b_.span(), Precision::float64),
        trial_("trial solution", b_.span(), Precision::float64) {}

  void run(const FieldSpan& x, const std::vector<double>& shifts, std::span<SourceReport> reports) {
    const double lightest = *std::min_element(shifts.begin(), shifts.end());
    std::vector<double> excess = shifts;
    for (double& shift : excess) shift -= lightest;

    // Past these, the iterated residual falls but the error of the solution does not.
    const double floor = method_.precision() == Precision::float64 ? 1e-15 : 1e-6;
    // If refinement must follow anyway, the last shift goes to it early: plain CG is faster alone.
    const double wanted = tolerance_margin * options_.tolerance;
    const std::vector<int> shared_iterations = multi_shift_cg(
        ShiftedSystem(dirac_, lightest, x.sites).form(), x, b_.span(), excess,
        {std::max(wanted, floor), watcher_.has_stopped() ? 0 : options_.max_iterations,
         method_.precision(), wanted < floor ? 2 : 1, progress(1)});

    for (int k = 0; k < x.sources; ++k) {
      const FieldSpan solution = x.slice(k, 1);
      const ShiftedSystem system(dirac_, shifts[k], x.sites);
      reports[k] = refine(system.form(), solution, shared_iterations[k]);
      b_.unscale(solution);
    }
  }

 private:
  /// For a method that counts residuals in this `unit`; empty if nobody is watching.
  Watcher::Callback progress(double unit) {
    if (!watcher_.is_watching()) return {};
    return [this, unit](int /*iterations*/, double residual) {
      return watcher_.report(++reported_, unit * residual);
    };
  }

  /// Leaves b - A x in r_, and returns its relative size.
  double residual_of(LinearOperator& a, const FieldSpan& x) const {
    a.apply(r_.span, x, Dagger::no);
    return b_.make_residual(r_.span)[0];
  }

  SourceReport refine(ReducedSystem& a, const FieldSpan& x, int iterations) {
    double residual = residual_of(a, x);
    if (!std::isfinite(residual)) {
      set_zero(x);
      residual = residual_of(a, x);
    }
    Method method = method_;
    while (residual > options_.tolerance) {
      if (iterations >= options_.max_iterations) {
        return {StopReason::iteration_limit, iterations, residual};
      }
      if (watcher_.has_stopped()) return {StopReason::interrupted, iterations, residual};
      const double size = residual * b_.norm(0);
      if (!std::isnormal(size)) return {StopReason::breakdown, iterations, residual};
      assign(r_.span, coefficients(1 / size), r_.span);
      const KrylovGoal goal{
          for_all_sources(std::max(tolerance_margin * options_.tolerance / residual, 1e-15)),
          for_all_sources(options_.max_iterations - iterations), method.precision(),
          progress(tolerance_margin * options_.tolerance)};
      const KrylovResult result = method.run(a, trial_.span, r_.span, goal);
      iterations += result.iterations[0];
      assign(trial_.span, coefficients(1), x, coefficients(size), trial_.span);

      const double reached = residual_of(a, trial_.span);
      const bool is_cut_short = iterations >= options_.max_iterations || watcher_.has_stopped();
      const bool stuck = !(reached < residual / 2) && !is_cut_short;
      if (reached < residual) assign(x, trial_.span);
      residual = std::min(residual, reached);
      if (!stuck || residual <= options_.tolerance) continue;
      if (!method.fall_back()) {
        const bool broke = result.reason[0] == StopReason::breakdown || !std::isfinite(reached);
        return {broke ? StopReason::breakdown : StopReason::stagnated, iterations, residual};
      }
      residual_of(a, x);
    }
    return {StopReason::converged, iterations, residual};
  }

  const StaggeredOperator& dirac_;
  const SolveOptions& options_;
  Watcher& watcher_;
  const Method method_;
  const ScaledSource b_;
  const FieldStorage r_, trial_;
  int reported_ = 0;  ///< iterations
};

void require_shifts(const StaggeredOperator& dirac, const std::vector<double>& shifts) {
  const LatticeState& lattice = dirac.lattice().state();
  constexpr int most_shifts = 1 << 10;
  lattice.comm.require_shared("the number of shifts", {shifts.size()});
  require(!shifts.empty() && shifts.size() <= most_shifts, "a multi-shift solve takes 1 to ",
          most_shifts, " shifts, not ", shifts.size());
  for (const double shift : shifts) {
    lattice.comm.require_shared("each shift", {shift});
    require(dirac.mass() * dirac.mass() + shift / 4 >= 0, "the shift ", shift,
            " makes 4m² + shift negative at mass ", dirac.mass());
  }
}

}  // namespace

SolveResult solve_multi_shift(const StaggeredOperator& dirac, const FermionField& source,
                              const std::vector<double>& shifts, const MultiShiftOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  const SolveOptions as_solve{options.tolerance, options.max_iterations, Solver::cg,
                              options.precision};
  require_problem(dirac, source, as_solve);
  require(source.shape().sites != Sites::all,
          "the source of a multi-shift solve must cover a single parity");
  require_shifts(dirac, shifts);
  const std::vector<double> largest = require_finite(source.span(), "source");

  const int count = static_cast<int>(shifts.size());
  FermionField x(dirac.lattice(),
                 {.sources = source.shape().sources * count, .sites = source.shape().sites});
  std::vector<SourceReport> reports(x.shape().sources);
  Watcher watcher(dirac.lattice().state().comm, options.progress);
  for (int s = 0; s < source.shape().sources; ++s) {
    if (largest[s] == 0) continue;
    SourceSolve(dirac, source.span().slice(s, 1), largest[s], as_solve, watcher)
        .run(x.span().slice(s * count, count), shifts,
             std::span(reports).subspan(s * count, count));
  }
  require_finite(x.span(), "the scale of the source is too large: solution");
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return {std::move(x), summarise(std::move(reports), elapsed.count())};
}

}  // namespace plaqos
