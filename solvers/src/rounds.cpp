// Each round computes the true residual of the system that the caller posed, and has a Krylov
// method solve the reduced system for a correction. One round usually meets the tolerance. Where
// the solution falls steeply in time, further rounds take the residual of the far slices alone.

#include "rounds.hpp"

#include <cmath>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/fields/detail/time_slices.hpp>

#include "slice_residuals.hpp"

namespace plaqos::detail {
namespace {

/// A round on far slices gains no more than this, which any method and mass reach.
constexpr double deepest_round = 1e-12;

/// What a round sets out to do for one source.
struct Task {
  std::vector<bool> slices;  ///< on which the residual is taken
  bool is_far = false;       ///< if only the far slices are left
  double size = 0;           ///< of the residual there; 0 for a source that is done
  double aim = 0;            ///< for what is left of it

  /// A power of two, so that dividing by it is exact.
  double unit() const { return size > 0 ? std::ldexp(1.0, std::ilogb(size)) : 0; }
};

class Rounds {
 public:
  Rounds(Method& method, const FieldSpan& x, const ScaledSource& b, const SolveOptions& options,
         Watcher& watcher, std::span<const int> iterations)
      : method_(method),
        options_(options),
        watcher_(watcher),
        x_(x),
        b_(b),
        slices_(x.lattice->geometry.global_extent[3]),
        r_("residual", x, Precision::float64),
        trial_("trial solution", x, Precision::float64),
        active_(x.sources, true),
        reports_(x.sources) {
    for (int s = 0; s < x.sources; ++s) reports_[s].iterations = iterations[s];
  }

  std::vector<SourceReport> run() {
    empty_end_slices(x_);
    residuals_ = measure(x_);
    bool is_measured = true;
    for (int s = 0; s < x_.sources; ++s) {
      if (std::isfinite(residuals_[s].true_residual())) continue;
      set_zero(x_.slice(s, 1));
      is_measured = false;
    }
    if (!is_measured) residuals_ = measure(x_);
    while (stop_finished_sources()) correct();
    return reports_;
  }

 private:
  /// Leaves b - M x in r_.
  std::vector<SliceResiduals> measure(const FieldSpan& x) const {
    const std::vector<double> x_norms = slice_norms(x);
    if (std::ranges::count(x_norms, 0.0) == std::ssize(x_norms)) {
      assign(r_.span, b_.span());
    } else {
      method_.matrix().apply(r_.span, x, Dagger::no);
      assign(r_.span, 1, b_.span(), -1, r_.span);
    }
    const std::vector<double> r_norms = slice_norms(r_.span);
    std::vector<SliceResiduals> all;
    all.reserve(x.sources);
    for (int s = 0; s < x.sources; ++s) {
      all.emplace_back(std::span(r_norms).subspan(s * slices_, slices_),
                       std::span(x_norms).subspan(s * slices_, slices_), b_.norm(s),
                       options_.tolerance);
    }
    return all;
  }

  /// A guess, or a preconditioner, may put something there.
  void empty_end_slices(const FieldSpan& x) const {
    if (method_.has_empty_end_slices()) zero_end_slices(x);
  }

  bool is_converged(int s) const {
    return residuals_[s].true_residual() <= options_.tolerance &&
           (options_.accuracy == Accuracy::whole_lattice ||
            residuals_[s].slice_residual() <= slice_tolerance(options_.tolerance));
  }

  /// Brings the reports up to date. True if any source goes on.
  bool stop_finished_sources() {
    for (int s = 0; s < x_.sources; ++s) {
      reports_[s].true_residual = residuals_[s].true_residual();
      reports_[s].slice_residual = residuals_[s].slice_residual();
      if (!active_[s]) continue;
      if (is_converged(s)) {
        stop(s, StopReason::converged);
      } else if (reports_[s].iterations >= options_.max_iterations) {
        stop(s, StopReason::iteration_limit);
      } else if (watcher_.has_stopped()) {
        stop(s, StopReason::interrupted);
      }
    }
    return std::ranges::count(active_, true) > 0;
  }

  Task plan(int s) const {
    const SliceResiduals& now = residuals_[s];
    Task task{std::vector<bool>(slices_, active_[s])};
    if (!active_[s]) return task;
    task.is_far = now.true_residual() <= options_.tolerance;
    if (task.is_far) task.slices = now.slices_in_need();
    task.size = now.norm_on(task.slices);
    task.aim = task.is_far ? std::max(now.harmless_norm(), deepest_round * task.size)
                           : tolerance_margin * options_.tolerance * b_.norm(s);
    return task;
  }

  /// Leaves in r_ the part that each task takes, in its unit.
  void cut_residual(const std::vector<Task>& tasks) const {
    std::vector<double> factors;
    for (const Task& task : tasks) {
      for (const bool is_taken : task.slices) factors.push_back(is_taken ? 1 / task.unit() : 0);
    }
    scale_slices(r_.span, factors);
  }

  Sites heavier_parity() const {
    if (x_.sites != Sites::all) return x_.sites;
    const std::vector<double> even = norm2(r_.span.on(Sites::even));
    const std::vector<double> odd = norm2(r_.span.on(Sites::odd));
    double excess = 0;
    for (int s = 0; s < x_.sources; ++s) {
      if (active_[s]) excess += (odd[s] - even[s]) / (odd[s] + even[s]) - 0.5;
    }
    return excess > 0 ? Sites::odd : Sites::even;
  }

  /// Leaves an approximation of M⁻¹ r_ in trial_.
  KrylovResult solve_for_correction(const std::vector<Task>& tasks) {
    const auto system = method_.reduced_system(heavier_parity());
    const FieldStorage c("reduced source", x_.with(system->sites()), Precision::float64);
    const FieldStorage y("reduced solution", c.span, Precision::float64);
    system->make_right_side(c.span, r_.span);

    KrylovGoal goal{std::vector<double>(x_.sources), std::vector<int>(x_.sources),
                    Precision::float64, &watcher_};
    const std::vector<double> c_norm2 = norm2(c.span);
    Coefficients to_unit(x_.sources), from_unit(x_.sources);
    for (int s = 0; s < x_.sources; ++s) {
      if (!active_[s] || !std::isnormal(c_norm2[s])) continue;
      const double size = std::sqrt(c_norm2[s]);
      to_unit[s] = 1 / size;
      from_unit[s] = size;
      // A later round always gains something, even where the ratio of the residuals was misjudged.
      const Task& task = tasks[s];
      const double needed = task.aim / task.unit() / system->residual_ratio();
      goal.residual[s] = std::clamp(std::min(needed / size, task.aim / task.size), 1e-15, 0.25);
      goal.max_iterations[s] = options_.max_iterations - reports_[s].iterations;
    }
    assign(c.span, to_unit, c.span);
    KrylovResult result = method_.run(*system, y.span, c.span, goal);
    assign(y.span, from_unit, y.span);
    system->make_solution(trial_.span, y.span, r_.span);
    return result;
  }

  void correct() {
    std::vector<Task> tasks;
    Coefficients units;
    for (int s = 0; s < x_.sources; ++s) units.emplace_back(tasks.emplace_back(plan(s)).unit());
    cut_residual(tasks);
    const KrylovResult result = solve_for_correction(tasks);
    assign(trial_.span, 1, x_, units, trial_.span);
    empty_end_slices(trial_.span);
    const std::vector<SliceResiduals> reached = measure(trial_.span);

    std::vector<int> stuck;
    bool is_measured = true;
    for (int s = 0; s < x_.sources; ++s) {
      if (!active_[s]) continue;
      reports_[s].iterations += result.iterations[s];
      const double left = reached[s].norm_on(tasks[s].slices);
      const bool is_cut_short =
          reports_[s].iterations >= options_.max_iterations || watcher_.has_stopped();
      const bool has_exempted =
          tasks[s].is_far && result.reason[s] == StopReason::converged && std::isfinite(left) &&
          residuals_[s].exempt_rounding(reached[s], tasks[s].slices, tasks[s].aim);
      const bool is_cg = method_.solver() == Solver::cg || method_.solver() == Solver::deflated;
      // CG's error falls even while its residual rises.
      if (left < (is_cut_short && is_cg ? HUGE_VAL : tasks[s].size)) {
        assign(x_.slice(s, 1), trial_.span.slice(s, 1));
        residuals_[s].move_on_to(reached[s]);
      } else {
        is_measured = false;
      }
      const bool has_gained =
          left < method_.most_left(result.reason[s]) * tasks[s].size || has_exempted;
      if (!has_gained && !is_cut_short && !is_converged(s)) stuck.push_back(s);
    }
    if (!stuck.empty() && !method_.fall_back()) {
      for (const int s : stuck) {
        const bool broke =
            result.reason[s] == StopReason::breakdown || !std::isfinite(reached[s].true_residual());
        stop(s, broke ? StopReason::breakdown : StopReason::stagnated);
      }
    }
    if (!is_measured) measure(x_);
  }

  void stop(int s, StopReason reason) {
    active_[s] = false;
    reports_[s].reason = reason;
  }

  Method& method_;
  const SolveOptions& options_;
  Watcher& watcher_;
  const FieldSpan x_;
  const ScaledSource& b_;
  const std::size_t slices_;
  const FieldStorage r_, trial_;
  std::vector<bool> active_;
  std::vector<SourceReport> reports_;
  std::vector<SliceResiduals> residuals_;  ///< of x_
};

}  // namespace

std::vector<SourceReport> solve_in_rounds(Method& method, const FieldSpan& x, const ScaledSource& b,
                                          const SolveOptions& options, Watcher& watcher,
                                          std::span<const int> iterations) {
  return Rounds(method, x, b, options, watcher, iterations).run();
}

}  // namespace plaqos::detail
