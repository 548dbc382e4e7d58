#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/algebra.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/fields/sources.hpp>
#include <plaqos/solvers/deflated.hpp>
#include <plaqos/solvers/detail/source_groups.hpp>
#include <plaqos/solvers/multi_shift.hpp>

#include "adviser.hpp"
#include "memory_budget.hpp"
#include "modes/deflation.hpp"
#include "problem.hpp"

namespace plaqos {

using namespace detail;

namespace {

using Clock = std::chrono::steady_clock;

class Masses {
 public:
  Masses(const DiracOperator& dirac, const FermionField& source, const std::vector<double>& masses,
         const SolveOptions& options)
      : dirac_(dirac), source_(source), masses_(masses), options_(options) {
    for (const double mass : masses) shifts_.push_back(shift_of(staggered_at(dirac, mass)));
    for (const Sites parity : parities_in(source.shape().sites)) {
      if (std::ranges::max(require_finite(source.span().on(parity), "source")) > 0) {
        parities_.push_back(parity);
      }
    }
  }

  SolveResult run(Clock::time_point start) {
    const int sources = source_.shape().sources;
    FermionField x(dirac_.lattice(), {.sources = sources * count()});
    report_.sources.resize(x.shape().sources);
    choose();
    for_each_batch(sources, [&](int first, int width) {
      const auto b = sources_of(source_, first, width);
      const FieldSpan solutions = x.span().slice(first * count(), width * count());
      const std::span reports =
          std::span(report_.sources).subspan(first * count(), width * count());
      if (options_.solver == Solver::cg) solve_together(solutions, b, reports);
      for (int k = 0; k < count(); ++k) finish(k, solutions.every(count(), k), b, reports);
    });
    report_.solver = options_.solver;
    return make_result(std::move(x), report_, start);
  }

 private:
  int count() const { return static_cast<int>(masses_.size()); }

  /// One Krylov space for each parity, and the updates and the refinement of each mass.
  double multi_shift_cost(const Workload& work,
                          const std::function<double(double shift)>& iterations) const {
    const auto limited = [&](double shift) {
      return std::min(iterations(shift), 1.0 * options_.max_iterations);
    };
    double cost = limited(std::ranges::min(shifts_)) * iteration_cost(work.batch);
    for (const double shift : shifts_) cost += 0.6 * limited(shift);
    return cost * work.sources * static_cast<double>(parities_.size());
  }

  /// Settles the solver, and finds its modes.
  void choose() {
    const bool is_free = options_.solver == Solver::automatic;
    if (!is_free && options_.solver != Solver::deflated) return;
    if (dirac_.aids().deflation) modes_ = dirac_.aids().deflation->modes();
    const int sources = source_.shape().sources;
    const Workload work{shifts_, sources, std::min(sources, batch_sources), options_.tolerance};
    const auto at_most = [&](double shift) {
      return 2.5 * std::log(2 / work.tolerance) / std::sqrt(shift);
    };
    options_.solver = Solver::cg;
    if (is_free && !modes_ && multi_shift_cost(work, at_most) < least_deflation_cost) return;

    const Clock::time_point start = Clock::now();
    int wanted = 0;
    if (is_free || !modes_) {
      const DeflationCosts costs(dirac_);
      const DeflationPlan plan =
          modes_ ? DeflationPlan{modes_->count(), costs.deflated_cost(work, modes_->count())}
                 : costs.plan(work, usable_bytes(dirac_.lattice().state(), options_.most_bytes));
      const auto plain = [&](double shift) {
        return costs.plain_iterations(shift, work.tolerance);
      };
      if (is_free && !(plan.cost < multi_shift_cost(work, plain))) return;
      wanted = std::max(plan.modes, 1);
    }
    options_.solver = Solver::deflated;
    if (!modes_) {
      modes_ = lowest_modes(dirac_, wanted, {.most_bytes = options_.most_bytes});
      if (options_.most_bytes) *options_.most_bytes -= kept_bytes(Deflated(dirac_, *modes_));
      report_.setup_seconds = std::chrono::duration<double>(Clock::now() - start).count();
    }
    report_.modes = modes_->count();
  }

  /// x = M† (4m² - D²)⁻¹ b, where the inverse keeps to each parity.
  void solve_together(const FieldSpan& x, const FermionField& b, std::span<SourceReport> reports) {
    const DiracOperator massless = staggered_at(dirac_, 0);
    for (const Sites parity : parities_) {
      FermionField part(b.lattice(), {.sources = b.shape().sources, .sites = parity});
      copy(part, b);
      const SolveResult y = solve_multi_shift(massless, part, shifts_,
                                              {options_.tolerance,
                                               options_.max_iterations,
                                               options_.precision,
                                               options_.progress,
                                               Accuracy::whole_lattice,
                                               {},
                                               options_.most_bytes});
      const FieldSpan& solved = y.solution.span();
      const FieldSpan other = x.on(opposite(parity));
      as_staggered(massless.implementation())->hop(other, -1, solved, 1, other);
      Coefficients two_m;
      for (int s = 0; s < x.sources; ++s) {
        two_m.emplace_back(2 * masses_[s % count()]);
        reports[s].iterations = std::max(reports[s].iterations, y.report.sources[s].iterations);
      }
      assign(x.on(parity), 1, x.on(parity), two_m, solved);
      is_stopped_ |= y.report.reason == StopReason::interrupted;
    }
  }

  /// Solves for mass `k` from the guess x, which may need no more than its check.
  void finish(int k, const FieldSpan& x, const FermionField& b, std::span<SourceReport> reports) {
    DiracOperator dirac = staggered_at(dirac_, masses_[k]);
    if (options_.solver == Solver::deflated) dirac = Deflated(dirac, modes_.value());
    FermionField guess(b.lattice(), {.sources = x.sources});
    assign(guess.span(), x);
    SolveOptions options = options_;
    int spent = 0;
    for (int s = 0; s < x.sources; ++s)
      spent = std::max(spent, reports[s * count() + k].iterations);
    options.max_iterations = is_stopped_ ? 0 : options.max_iterations - spent;
    const SolveResult result = solve(dirac, b, guess, options);
    assign(x, result.solution.span());
    report_.batch = std::max(report_.batch, result.report.batch);
    is_stopped_ |= result.report.reason == StopReason::interrupted;
    for (int s = 0; s < x.sources; ++s) {
      SourceReport& report = reports[s * count() + k];
      const int before = report.iterations;
      report = result.report.sources[s];
      report.iterations += before;
      if (is_stopped_ && report.reason == StopReason::iteration_limit) {
        report.reason = StopReason::interrupted;
      }
    }
  }

  const DiracOperator& dirac_;
  const FermionField& source_;
  const std::vector<double>& masses_;
  SolveOptions options_;
  std::vector<double> shifts_;
  std::vector<Sites> parities_;  ///< on which some source is not zero
  std::optional<Modes> modes_;
  bool is_stopped_ = false;
  SolveReport report_;
};

}  // namespace

SolveResult solve_masses(const DiracOperator& dirac, const FermionField& source,
                         const std::vector<double>& masses, const SolveOptions& options) {
  const Communicator& comm = dirac.lattice().state().comm;
  return comm.guard([&] {
    const Clock::time_point start = Clock::now();
    require_problem(dirac, source, options);
    comm.require_shared("the number of masses", {masses.size()});
    require(!masses.empty() && masses.size() <= most_shifts, "one call takes 1 to ", most_shifts,
            " masses, not ", masses.size());
    require(!dirac.aids().preconditioner, "a preconditioner serves one mass only");
    Masses checked(dirac, source, masses, options);
    if (!splits_ranks(dirac.lattice(), options.ranks_per_lattice)) return checked.run(start);
    SourceGroups groups(dirac.lattice(), options);
    const DiracOperator own = groups.copy_of(dirac, options);
    return groups.solve(
        source, nullptr, {.sources = source.shape().sources * static_cast<int>(masses.size())},
        options, start, [&](const FermionField& b, const FermionField*, const SolveOptions& how) {
          return solve_masses(own, b, masses, how);
        });
  });
}

}  // namespace plaqos
