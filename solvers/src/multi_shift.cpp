// All shifts go together as far as the precision carries. What each has reached is then the guess
// for a solve of its own.

#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/solvers/multi_shift.hpp>

#include "krylov/multi_shift_cg.hpp"
#include "problem.hpp"
#include "rounds.hpp"

namespace plaqos {

using namespace detail;

namespace {

void require_shifts(const Communicator& comm, const LinearOperator& a,
                    const std::vector<double>& shifts) {
  constexpr int most_shifts = 1 << 10;
  comm.require_shared("the number of shifts", {shifts.size()});
  require(!shifts.empty() && shifts.size() <= most_shifts, "a multi-shift solve takes 1 to ",
          most_shifts, " shifts, not ", shifts.size());
  for (const double shift : shifts) {
    comm.require_shared("each shift", {shift});
    require(Shifted(a, shift).is_positive(), "the shift ", shift,
            " makes the operator negative, or may: ", "the least is ", 0 - a.lower_bound());
  }
}

/// For one source. Returns the iterations of each shift.
std::vector<int> iterate_together(const LinearOperator& a, const FieldSpan& x, const FieldSpan& b,
                                  std::vector<double> shifts, const SolveOptions& options,
                                  Watcher& watcher) {
  const double lightest = std::ranges::min(shifts);
  for (double& shift : shifts) shift -= lightest;
  const Precision precision = iteration_precision(options.precision);
  // Past these, the iterated residual falls but the error of the solution does not.
  const double floor = precision == Precision::float64 ? 1e-15 : 1e-6;
  // If refinement must follow anyway, the last shift goes to it early: plain CG is faster alone.
  const double wanted = tolerance_margin * options.tolerance;
  return multi_shift_cg(
      Shifted(a, lightest), x, b, shifts,
      {std::max(wanted, floor), watcher.has_stopped() ? 0 : options.max_iterations, precision,
       wanted < floor ? 2 : 1, watcher});
}

SolveResult solve_shifted(const DiracOperator& dirac, const FermionField& source,
                          const std::vector<double>& shifts, const SolveOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  const LatticeState& lattice = dirac.lattice().state();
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
  const std::vector<double> largest = require_finite(source.span(), "source");

  const int count = static_cast<int>(shifts.size());
  FermionField x(dirac.lattice(), {dirac.kind(), source.shape().sources * count, sites});
  std::vector<SourceReport> reports(x.shape().sources);
  Watcher watcher(lattice.comm, options);
  for (int s = 0; s < source.shape().sources; ++s) {
    if (largest[s] == 0) continue;
    const ScaledSource b(lattice, source.span().slice(s, 1), {&largest[s], 1}, sites);
    watcher.count_anew();
    const std::vector<int> iterations =
        iterate_together(a, x.span().slice(s * count, count), b.span(), shifts, options, watcher);
    for (int k = 0; k < count; ++k) {
      const FieldSpan solution = x.span().slice(s * count + k, 1);
      const Shifted shifted(a, shifts[k]);
      Method method(shifted, sites, options);
      reports[s * count + k] =
          solve_in_rounds(method, solution, b, options, watcher, iterations[k])[0];
      b.unscale(solution);
    }
  }
  return make_result(std::move(x), std::move(reports), Solver::cg, start);
}

}  // namespace

SolveResult solve_multi_shift(const DiracOperator& dirac, const FermionField& source,
                              const std::vector<double>& shifts, const MultiShiftOptions& options) {
  return dirac.lattice().state().comm.guard([&] {
    return solve_shifted(dirac, source, shifts,
                         {options.tolerance, options.max_iterations, Solver::cg, options.precision,
                          options.progress, options.accuracy});
  });
}

}  // namespace plaqos
