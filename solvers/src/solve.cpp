#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/fields/algebra.hpp>
#include <plaqos/solvers/multigrid.hpp>

#include "problem.hpp"
#include "rounds.hpp"

namespace plaqos {

using namespace detail;

namespace {

SolveResult solve_from(const DiracOperator& dirac, const FermionField& source,
                       const FermionField* guess, const SolveOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  const LatticeState& lattice = dirac.lattice().state();
  require_problem(dirac, source, options);
  const std::vector<double> largest = require_finite(source.span(), "source");
  FermionField x(dirac.lattice(), {.kind = dirac.kind(), .sources = source.shape().sources});
  if (guess != nullptr) {
    require_alike(source.span(), guess->span(), "the source and the guess");
    require_finite(guess->span(), "guess");
    copy(x, *guess);
  }

  const bool needs_set_up = options.solver == Solver::multigrid && !dirac.aids().set_up;
  const DiracOperator prepared = needs_set_up ? Multigrid(dirac) : dirac;
  Watcher watcher(lattice.comm, options);
  std::vector<SourceReport> reports;
  Solver solver = options.solver;
  for_each_batch(x.shape().sources, [&](int first, int count) {
    const FieldSpan batch = x.span().slice(first, count);
    const ScaledSource b(lattice, source.span().slice(first, count),
                         std::span(largest).subspan(first, count), Sites::all);
    Method method(prepared, options);
    watcher.count_anew();
    b.scale(batch);
    std::ranges::copy(solve_in_rounds(method, batch, b, options, watcher),
                      std::back_inserter(reports));
    b.unscale(batch);
    if (method.solver() != Solver::automatic) solver = method.solver();
  });
  return make_result(std::move(x), std::move(reports), solver, start);
}

}  // namespace

SolveResult solve(const DiracOperator& dirac, const FermionField& source,
                  const SolveOptions& options) {
  return dirac.lattice().state().comm.guard(
      [&] { return solve_from(dirac, source, nullptr, options); });
}

SolveResult solve(const DiracOperator& dirac, const FermionField& source, const FermionField& guess,
                  const SolveOptions& options) {
  return dirac.lattice().state().comm.guard(
      [&] { return solve_from(dirac, source, &guess, options); });
}

}  // namespace plaqos
