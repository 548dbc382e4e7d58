// A solve goes in rounds. Each computes the true residual of the system that the caller posed, and
// has a Krylov method solve the reduced system for a correction. One round is usually enough.

#include <chrono>
#include <cmath>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/algebra.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/fields/detail/finite.hpp>

#include "method.hpp"
#include "scaled_source.hpp"
#include "watcher.hpp"

namespace plaqos {

using namespace detail;

namespace {

class BatchSolve {
 public:
  BatchSolve(const Dirac& dirac, const FieldSpan& x, const FieldSpan& source,
             std::span<const double> largest, const SolveOptions& options, Watcher& watcher)
      : dirac_(dirac),
        options_(options),
        watcher_(watcher),
        method_(options, dirac),
        x_(x),
        b_(*x.lattice, source, largest, Sites::all),
        r_("residual", x, Precision::float64),
        trial_("trial solution", x, Precision::float64) {
    b_.scale(x_);
  }

  std::span<const SourceReport> run() {
    const PerSource<double> initial = residual_of(x_);
    for (int s = 0; s < x_.sources; ++s) {
      reports_[s].true_residual = initial[s];
      active_[s] = initial[s] > options_.tolerance;
    }
    while (std::count(active_.begin(), active_.end(), true) > 0 && !watcher_.has_stopped()) {
      correct();
    }
    for (int s = 0; s < x_.sources; ++s) {
      if (active_[s]) stop(s, StopReason::interrupted);
    }
    b_.unscale(x_);
    return {reports_.data(), static_cast<std::size_t>(x_.sources)};
  }

 private:
  /// Leaves b - M x in r_, and returns its relative size.
  PerSource<double> residual_of(const FieldSpan& x) {
    dirac_.apply(r_.span, x, Dagger::no);
    return b_.make_residual(r_.span);
  }

  Sites heavier_parity() const {
    const PerSource<double> even = norm2(r_.span.on(Sites::even));
    const PerSource<double> odd = norm2(r_.span.on(Sites::odd));
    double excess = 0;
    for (int s = 0; s < x_.sources; ++s) {
      if (active_[s]) excess += (odd[s] - even[s]) / (odd[s] + even[s]) - 0.5;
    }
    return excess > 0 ? Sites::odd : Sites::even;
  }

  /// Leaves x plus an approximation of M⁻¹ r in trial_.
  KrylovResult solve_for_correction() {
    const auto system = dirac_.reduced_system(heavier_parity());
    const FieldLayout layout{x_.components, x_.sources, system->sites(), Precision::float64};
    const FieldStorage c(*x_.lattice, "reduced source", layout);
    const FieldStorage y(*x_.lattice, "reduced solution", layout);
    system->make_right_side(c.span, r_.span);

    KrylovGoal goal{{}, {}, method_.precision()};
    const PerSource<double> c_norm2 = norm2(c.span);
    Coefficients to_unit{}, from_unit{};
    int iterations_before = 0;
    for (int s = 0; s < x_.sources; ++s) {
      if (!active_[s] || !std::isnormal(c_norm2[s])) continue;
      const double size = std::sqrt(c_norm2[s]);
      to_unit[s] = 1 / size;
      from_unit[s] = size;
      // A later round always gains something, even where the ratio of the residuals was misjudged.
      const double aim = tolerance_margin * options_.tolerance;
      const double needed = aim * b_.norm(s) / system->residual_ratio();
      goal.residual[s] = std::min(needed / size, aim / reports_[s].true_residual);
      goal.residual[s] = std::clamp(goal.residual[s], 1e-15, 0.25);
      goal.max_iterations[s] = options_.max_iterations - reports_[s].iterations;
      iterations_before = std::max(iterations_before, reports_[s].iterations);
    }
    if (watcher_.is_watching()) {
      goal.progress = [&](int iterations, double ratio) {
        return watcher_.report(iterations_before + iterations, ratio * options_.tolerance);
      };
    }
    assign(c.span, to_unit, c.span);
    const KrylovResult result = method_.run(*system, y.span, c.span, goal);
    assign(y.span, from_unit, y.span);
    system->make_solution(trial_.span, y.span, r_.span);
    assign(trial_.span, coefficients(1), x_, coefficients(1), trial_.span);
    return result;
  }

  void correct() {
    const KrylovResult result = solve_for_correction();
    const PerSource<double> reached = residual_of(trial_.span);
    PerSource<bool> stuck{};
    bool any_rejected = false;
    for (int s = 0; s < x_.sources; ++s) {
      if (!active_[s]) continue;
      SourceReport& report = reports_[s];
      report.iterations += result.iterations[s];
      stuck[s] = !(reached[s] < report.true_residual / 2);
      const bool cut_short =
          result.reason[s] == StopReason::iteration_limit || watcher_.has_stopped();
      if (reached[s] < (cut_short && method_.lowers_error() ? HUGE_VAL : report.true_residual)) {
        assign(x_.slice(s, 1), trial_.span.slice(s, 1));
        report.true_residual = reached[s];
      } else {
        any_rejected = true;
      }
      if (report.true_residual <= options_.tolerance) {
        stop(s, StopReason::converged);
      } else if (report.iterations >= options_.max_iterations) {
        stop(s, StopReason::iteration_limit);
      }
      stuck[s] = stuck[s] && active_[s] && !cut_short;
    }
    if (std::count(stuck.begin(), stuck.end(), true) > 0 && !method_.fall_back()) {
      for (int s = 0; s < x_.sources; ++s) {
        const bool broke = result.reason[s] == StopReason::breakdown || !std::isfinite(reached[s]);
        if (stuck[s]) stop(s, broke ? StopReason::breakdown : StopReason::stagnated);
      }
    }
    if (any_rejected) residual_of(x_);
  }

  void stop(int s, StopReason reason) {
    active_[s] = false;
    reports_[s].reason = reason;
  }

  const Dirac& dirac_;
  const SolveOptions& options_;
  Watcher& watcher_;
  Method method_;
  const FieldSpan x_;
  const ScaledSource b_;
  const FieldStorage r_, trial_;
  PerSource<bool> active_{};
  PerSource<SourceReport> reports_{};
};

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

  const DiracOperator prepared = prepared_for(options, dirac);
  Watcher watcher(lattice.comm, options.progress);
  std::vector<SourceReport> reports;
  for_each_batch(x.shape().sources, [&](int first, int count) {
    BatchSolve batch(prepared.implementation(), x.span().slice(first, count),
                     source.span().slice(first, count), std::span(largest).subspan(first, count),
                     options, watcher);
    const std::span<const SourceReport> done = batch.run();
    reports.insert(reports.end(), done.begin(), done.end());
  });
  require_finite(x.span(), "the scale of the source is too large: solution");
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return {std::move(x), summarise(std::move(reports), elapsed.count())};
}

}  // namespace

SolveResult solve(const DiracOperator& dirac, const FermionField& source,
                  const SolveOptions& options) {
  return solve_from(dirac, source, nullptr, options);
}

SolveResult solve(const DiracOperator& dirac, const FermionField& source, const FermionField& guess,
                  const SolveOptions& options) {
  return solve_from(dirac, source, &guess, options);
}

}  // namespace plaqos
