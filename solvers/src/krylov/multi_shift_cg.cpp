// The residual of each shifted system is zeta times that of the lightest, so one application of the
// operator serves them all. zeta falls faster for a heavier shift, which therefore leaves first.
//
// A reliable update would break that proportion, so there is none. An error in the operator spoils
// the solutions in proportion to the residual at the time, and 16 bits wait until that is small.

#include "multi_shift_cg.hpp"

#include <cmath>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/precision.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <utility>

#include "shifted_updates.hpp"

namespace plaqos::detail {
namespace {

/// About the rounding error of single precision over that of 16 bits.
constexpr double residual_for_16_bits = 5e-3;

class MultiShiftCg {
 public:
  MultiShiftCg(const LinearOperator& a, const FieldSpan& y, const FieldSpan& c,
               std::span<const double> shifts, const ShiftedGoal& goal)
      : a_(a),
        shifts_(shifts),
        goal_(goal),
        r_("multi-shift residual", c, arithmetic_precision(goal.precision)),
        p_("multi-shift directions", y, r_.span.precision),
        ap_("multi-shift product", c, r_.span.precision),
        fields_{y, p_.span, r_.span, ap_.span, {}},
        systems_(shifts.size()),
        initial_(norm2(c)[0]) {
    assign(r_.span, c);
    for (int k = 0; k < y.sources; ++k) {
      assign(p_.span.slice(k, 1), c);
      steps_.push_back({k, 0, 0, 0, 1});
    }
    std::stable_sort(steps_.begin(), steps_.end(), [&](const auto& i, const auto& j) {
      return shifts[i.system] < shifts[j.system];
    });
    if (goal.precision == Precision::fixed16) {
      rough_p_.emplace("multi-shift direction in 16 bits", c, goal.precision);
      rough_ap_.emplace("multi-shift product in 16 bits", c, goal.precision);
      a.reserve(rough_p_->span);
    }
    a.reserve(r_.span);
  }

  std::vector<int> run() {
    std::vector<int> iterations(shifts_.size());
    steps_.resize(systems_to_keep(0));
    const Region region("plaqos::iterate_multi_shift_cg");
    for (int done = 1; !steps_.empty() && find_step(); ++done) {
      for (const ShiftedStep& step : steps_) iterations[step.system] = done;
      const bool is_stopped = goal_.watcher.report(residual_) == Progress::stop;
      const std::size_t kept = is_stopped ? 0 : systems_to_keep(done);
      for (std::size_t k = 0; k < kept; ++k) put_off_update(steps_[k]);
      if (rough_p_ && residual_ < residual_for_16_bits) fields_.rough_p = rough_p_->span;
      take_steps(fields_, alpha_, steps_);
      steps_.resize(kept);
    }
    return iterations;
  }

 private:
  struct System {
    double zeta_ratio = 1;
    /// What y still lacks, as multiples of the present p and r.
    double owed_p = 0, owed_r = 0;
  };

  std::size_t systems_to_keep(int done) const {
    int count = done < goal_.max_iterations ? static_cast<int>(steps_.size()) : 0;
    while (count > 0 && steps_[count - 1].zeta * residual_ <= goal_.residual) --count;
    return count < goal_.fewest_systems ? 0 : count;
  }

  /// False if the method broke down.
  bool find_step() {
    if (fields_.rough_p) fields_.ap = rough_ap_->span;
    const FieldSpan p = fields_.rough_p.value_or(p_.span.slice(steps_[0].system, 1));
    a_.apply(fields_.ap, p, Dagger::no);

    // The next residual's norm is known before it is made, so the host waits once an iteration.
    const StepSums sums = step_sums(p, fields_.ap, r_.span);
    const double alpha = sums.r_r / sums.p_ap;
    const double change = alpha * (alpha * sums.ap_ap - sums.r_ap);  // Re new† (new - old)
    if (!(alpha > 0 && alpha < 1e30 && std::isfinite(change))) return false;
    const double next = std::max(sums.r_r - alpha * sums.r_ap + change, 0.0);
    residual_ = std::sqrt(next / initial_);
    shift_steps(alpha, (change > 0 ? change : next) / sums.r_r);
    return true;
  }

  /// The three-term recurrence of the residual polynomial, evaluated at minus each shift.
  void shift_steps(double alpha, double beta) {
    const double memory = alpha * steps_[0].beta / alpha_;
    alpha_ = alpha;
    for (ShiftedStep& step : steps_) {
      System& system = systems_[step.system];
      const double ratio =
          1 / (1 + shifts_[step.system] * alpha + memory * (1 - system.zeta_ratio));
      step = {step.system, alpha * ratio + system.owed_p, system.owed_r, beta * ratio * ratio,
              step.zeta * ratio};
      system = {ratio};
    }
  }

  /// The next p and r hold this p as (p - zeta r) / beta. Unless that loses digits, every other
  /// iteration leaves its update of y to the next, and so does not read or write y.
  void put_off_update(ShiftedStep& step) {
    if (step.along_r != 0 || step.beta < 0.25) return;
    System& system = systems_[step.system];
    system.owed_p = std::exchange(step.along_p, 0) / step.beta;
    system.owed_r = -system.owed_p * step.zeta;
  }

  const LinearOperator& a_;
  const std::span<const double> shifts_;
  const ShiftedGoal goal_;
  const FieldStorage r_, p_, ap_;
  std::optional<FieldStorage> rough_p_, rough_ap_;
  ShiftedFields fields_;
  std::vector<ShiftedStep> steps_;  ///< the last of each system still active, lightest first
  std::vector<System> systems_;
  double initial_;       ///< |c|²
  double alpha_ = 1;     ///< the last of the lightest system
  double residual_ = 1;  ///< of the lightest system, relative to |c|
};

}  // namespace

std::vector<int> multi_shift_cg(const LinearOperator& a, const FieldSpan& y, const FieldSpan& c,
                                std::span<const double> shifts, const ShiftedGoal& goal) {
  return MultiShiftCg(a, y, c, shifts, goal).run();
}

}  // namespace plaqos::detail
