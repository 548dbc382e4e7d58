#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/fields/algebra.hpp>
#include <plaqos/solvers/detail/source_groups.hpp>

#include "adviser.hpp"
#include "course.hpp"
#include "memory_budget.hpp"
#include "modes/deflation.hpp"
#include "problem.hpp"
#include "rounds.hpp"

namespace plaqos {

using namespace detail;

namespace {

using Clock = std::chrono::steady_clock;

/// Takes the sources of one call through batches, and through a set-up if one is due.
class Batches {
 public:
  Batches(const DiracOperator& dirac, const SolveOptions& options, Course& course)
      : given_(dirac),
        course_(course),
        dirac_(course.prepared),
        options_(options),
        lattice_(dirac.lattice().state()),
        most_bytes_(options.most_bytes),
        watcher_(lattice_.comm, options),
        adviser_(dirac_, options),
        report_{.solver = options.solver} {
    if (has_set_up(given_) || !has_set_up(dirac_)) return;
    is_on_trial_ = options.solver == Solver::automatic;
    if (most_bytes_) *most_bytes_ -= kept_bytes(dirac_);
  }

  /// Improves the guess x. `largest` is what `require_finite` gave for b.
  SolveReport run(const FieldSpan& x, const FieldSpan& b, std::span<const double> largest) {
    report_.sources.resize(x.sources);
    if ((options_.solver == Solver::multigrid && !dirac_.aids().set_up) ||
        (options_.solver == Solver::deflated && !dirac_.aids().deflation)) {
      const int count = std::min(x.sources, batch_sources);
      adviser_.start_batch(count, x.sources - count + course_.later_sources);
      set_up();
    }
    for (int first = 0; first < x.sources;) {
      const int left = x.sources - first;
      const int count = batch_that_fits(lattice_, left, work_bytes(dirac_, options_), most_bytes_);
      const std::span reports = std::span(report_.sources).subspan(first, count);
      listen(reports, left - count + course_.later_sources);
      solve_batch(x.slice(first, count), b.slice(first, count), largest.subspan(first, count),
                  reports);
      if (!has_changed_course(reports)) first += count;
    }
    return report_;
  }

 private:
  void set_up() {
    const Clock::time_point start = Clock::now();
    dirac_ = adviser_.set_up();
    lattice_.queue.wait("plaqos: time the set-up");
    report_.setup_seconds = std::chrono::duration<double>(Clock::now() - start).count();
    if (most_bytes_) *most_bytes_ -= kept_bytes(dirac_);
  }

  void listen(std::span<const SourceReport> batch, int later) {
    if (std::ranges::max(batch, {}, &SourceReport::iterations).iterations > 0) {
      return watcher_.resume();
    }
    if (course_.is_settled || !adviser_.has_a_say()) return watcher_.count_anew();
    adviser_.start_batch(static_cast<int>(batch.size()), later);
    watcher_.count_anew(std::bind_front(&Adviser::hear, &adviser_));
  }

  void solve_batch(const FieldSpan& x, const FieldSpan& source, std::span<const double> largest,
                   std::span<SourceReport> reports) {
    const ScaledSource b(lattice_, source, largest, Sites::all);
    std::vector<int> iterations(reports.size());
    std::ranges::transform(reports, iterations.begin(), &SourceReport::iterations);
    Method method(dirac_, options_);
    b.scale(x);
    std::ranges::copy(solve_in_rounds(method, x, b, options_, watcher_, iterations),
                      reports.begin());
    b.unscale(x);
    report_.batch = std::max(report_.batch, x.sources);
    if (method.solver() == Solver::automatic) return;
    report_.solver = method.solver();
    report_.modes =
        method.solver() == Solver::deflated ? dirac_.aids().deflation->modes().count() : 0;
  }

  /// True if the batch is to go on by another method. A set-up that the caller did not ask for must
  /// not fail a solve that the plain method would finish.
  bool has_changed_course(std::span<const SourceReport> batch) {
    if (watcher_.has_given_way()) {
      try {
        set_up();
        is_on_trial_ = true;
      } catch (const Error&) {  // as when a coarse level is singular, or memory was taken meanwhile
        dirac_ = given_;
      }
      return true;
    }
    const auto has_failed = [](const SourceReport& source) {
      return source.reason == StopReason::stagnated || source.reason == StopReason::breakdown;
    };
    if (!is_on_trial_ || std::ranges::none_of(batch, has_failed)) return false;
    is_on_trial_ = false;
    dirac_ = given_;
    most_bytes_ = options_.most_bytes;
    return true;
  }

  const DiracOperator& given_;
  const Course& course_;
  DiracOperator& dirac_;
  const SolveOptions& options_;
  const LatticeState& lattice_;
  std::optional<double> most_bytes_;
  Watcher watcher_;
  Adviser adviser_;
  bool is_on_trial_ = false;
  SolveReport report_;
};

SolveResult solve_from(const DiracOperator& dirac, const FermionField& source,
                       const FermionField* guess, const SolveOptions& options, Course& course) {
  const Clock::time_point start = Clock::now();
  require_problem(dirac, source, options);
  const std::vector<double> largest = require_finite(source.span(), "source");
  if (guess != nullptr) {
    require_alike(source.span(), guess->span(), "the source and the guess");
    require_finite(guess->span(), "guess");
  }
  const FieldShape shape{.kind = dirac.kind(), .sources = source.shape().sources};
  if (splits_ranks(dirac.lattice(), options.ranks_per_lattice)) {
    SourceGroups groups(dirac.lattice(), options);
    const DiracOperator own = groups.copy_of(dirac, options);
    Course in_group{own};
    return groups.solve(source, guess, shape, options, start,
                        [&](const FermionField& b, const FermionField* x, const SolveOptions& how) {
                          return solve_from(own, b, x, how, in_group);
                        });
  }
  FermionField x(dirac.lattice(), shape);
  if (guess != nullptr) copy(x, *guess);
  SolveReport report = Batches(dirac, options, course).run(x.span(), source.span(), largest);
  return make_result(std::move(x), std::move(report), start);
}

}  // namespace

SolveResult detail::solve_on_course(const DiracOperator& dirac, const FermionField& source,
                                    const SolveOptions& options, Course& course) {
  return dirac.lattice().state().comm.guard(
      [&] { return solve_from(dirac, source, nullptr, options, course); });
}

SolveResult solve(const DiracOperator& dirac, const FermionField& source,
                  const SolveOptions& options) {
  Course course{dirac};
  return solve_on_course(dirac, source, options, course);
}

SolveResult solve(const DiracOperator& dirac, const FermionField& source, const FermionField& guess,
                  const SolveOptions& options) {
  Course course{dirac};
  return dirac.lattice().state().comm.guard(
      [&] { return solve_from(dirac, source, &guess, options, course); });
}

}  // namespace plaqos
