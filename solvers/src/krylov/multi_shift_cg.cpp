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
#include "step_sums.hpp"

namespace plaqos::detail {
namespace {

/// About the rounding error of single precision over that of 16 bits.
constexpr double residual_for_16_bits = 5e-3;

/// The coefficients of all the systems of one source.
class Recurrence {
 public:
  /// `initial` is |c|².
  Recurrence(std::span<const double> shifts, const ShiftedGoal& goal, double initial)
      : shifts_(shifts), goal_(goal), systems_(shifts.size()), initial_(initial) {
    for (int k = 0; initial > 0 && k < std::ssize(shifts); ++k) steps_.push_back({k, 0, 0, 0, 1});
    std::stable_sort(steps_.begin(), steps_.end(), [&](const auto& i, const auto& j) {
      return shifts[i.system] < shifts[j.system];
    });
    steps_.resize(systems_to_keep(0));
  }

  bool is_active() const { return !steps_.empty(); }
  /// Of the lightest system, relative to |c|.
  double residual() const { return residual_; }

  /// The next residual's norm is known before it is made, so the host waits once an iteration.
  void find_step(const StepSums& sums) {
    const double alpha = sums.r_r / sums.p_ap;
    const double change = alpha * (alpha * sums.ap_ap - sums.r_ap);  // Re new† (new - old)
    if (!(alpha > 0 && alpha < 1e30 && std::isfinite(change))) return steps_.clear();
    const double next = std::max(sums.r_r - alpha * sums.r_ap + change, 0.0);
    residual_ = std::sqrt(next / initial_);
    shift_steps(alpha, (change > 0 ? change : next) / sums.r_r);
  }

  double alpha() const { return alpha_; }

  /// Makes it iteration number `done` of the systems that take it, and returns their steps.
  std::vector<ShiftedStep> commit_step(int done, Progress next,
                                       std::span<ShiftedOutcome> outcomes) {
    for (const ShiftedStep& step : steps_) outcomes[step.system] = {done, step.zeta * residual_};
    const std::size_t kept = next == Progress::stop ? 0 : systems_to_keep(done);
    for (std::size_t k = 0; k < kept; ++k) put_off_update(steps_[k]);
    std::vector<ShiftedStep> taken = steps_;
    steps_.resize(kept);
    return taken;
  }

 private:
  struct System {
    double zeta_ratio = 1;
    /// What y still lacks, as multiples of the present p and r.
    double owed_p = 0, owed_r = 0;
  };

  /// Moves those that are done to the back. The lightest drives the others, and so leaves last.
  std::size_t systems_to_keep(int done) {
    if (steps_.empty() || done >= goal_.max_iterations) return 0;
    const auto goes_on = [&](const ShiftedStep& step) {
      return step.zeta * residual_ > goal_.residuals[step.system];
    };
    const auto count = std::partition(steps_.begin() + 1, steps_.end(), goes_on) - steps_.begin();
    return count < goal_.fewest_systems || (count == 1 && !goes_on(steps_[0])) ? 0 : count;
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

  std::span<const double> shifts_;
  const ShiftedGoal& goal_;
  std::vector<ShiftedStep> steps_;  ///< the last of each system still active, lightest first
  std::vector<System> systems_;
  double initial_;
  double alpha_ = 1;  ///< the last of the lightest system
  double residual_ = initial_ > 0 ? 1 : 0;
};

class MultiShiftCg {
 public:
  MultiShiftCg(const LinearOperator& a, const FieldSpan& y, const FieldSpan& c,
               std::span<const double> shifts, const ShiftedGoal& goal)
      : y_(y),
        goal_(goal),
        count_(static_cast<int>(shifts.size())),
        r_("multi-shift residual", c, arithmetic_precision(goal.precision)),
        next_r_("multi-shift next residual", c, r_.span.precision),
        p_("multi-shift directions", y, r_.span.precision),
        ap_("multi-shift product", c, r_.span.precision),
        image_(a, r_.span),
        in_(p_.span.every(count_,
                          static_cast<int>(std::ranges::min_element(shifts) - shifts.begin()))),
        out_(ap_.span) {
    assign(r_.span, c);
    for (int k = 0; k < count_; ++k) assign(p_.span.every(count_, k), c);
    for (const double initial : norm2(c)) sources_.emplace_back(shifts, goal, initial);
    if (goal.precision == Precision::fixed16) {
      rough_p_.emplace("multi-shift direction in 16 bits", c, goal.precision);
      rough_ap_.emplace("multi-shift product in 16 bits", c, goal.precision);
      a.reserve(rough_p_->span);
    }
    a.reserve(r_.span);
  }

  std::vector<ShiftedOutcome> run() {
    std::vector<ShiftedOutcome> outcomes;
    for (const Recurrence& source : sources_)
      outcomes.insert(outcomes.end(), count_, {0, source.residual()});
    const Region region("plaqos::iterate_multi_shift_cg");
    for (int done = 1; std::ranges::any_of(sources_, &Recurrence::is_active); ++done) {
      const double worst = find_steps();
      const Progress next = goal_.watcher.report(worst);
      const bool turns_rough = rough_p_ && (is_rough() || worst < residual_for_16_bits);
      for (int s = 0; s < std::ssize(sources_); ++s) {
        ShiftedFields fields{y_.slice(s * count_, count_),
                             p_.span.slice(s * count_, count_),
                             r_.span.slice(s, 1),
                             next_r_.span.slice(s, 1),
                             out_.slice(s, 1),
                             {}};
        if (turns_rough) fields.rough_p = rough_p_->span.slice(s, 1);
        update(fields, sources_[s].alpha(),
               sources_[s].commit_step(done, next, std::span(outcomes).subspan(s * count_)));
      }
      std::swap(r_, next_r_);
      if (!turns_rough) continue;
      in_ = rough_p_->span;
      out_ = rough_ap_->span;
    }
    update_heavier_systems();
    return outcomes;
  }

 private:
  bool is_rough() const { return in_.precision == Precision::fixed16; }

  /// The next product needs only the lightest system, so the others wait, and fill the time of the
  /// next sum. With several sources, only small residuals are worth reading again for that.
  void update(const ShiftedFields& fields, double alpha, std::vector<ShiftedStep> steps) {
    const bool waits = steps.size() > 1 && (sources_.size() == 1 || is_sum_worth_hiding(r_.span));
    if (!waits) return take_steps(fields, alpha, steps);
    take_steps(fields, alpha, std::span(steps).first(1));
    heavier_updates_.emplace_back(fields, std::move(steps));
  }

  void update_heavier_systems() {
    for (const auto& [fields, steps] : std::exchange(heavier_updates_, {})) {
      take_steps(fields, {}, std::span(steps).subspan(1));
    }
  }

  /// Returns the worst residual that they will leave.
  double find_steps() {
    const std::vector<StepSums> sums =
        step_sums(image_.make(r_.span, in_, out_), [this] { update_heavier_systems(); });
    double worst = 0;
    for (std::size_t s = 0; s < sums.size(); ++s) {
      if (!sources_[s].is_active()) continue;
      sources_[s].find_step(sums[s]);
      worst = std::max(worst, sources_[s].residual());
    }
    return worst;
  }

  const FieldSpan y_;
  const ShiftedGoal& goal_;
  const int count_;  ///< of shifts
  FieldStorage r_, next_r_;
  const FieldStorage p_, ap_;
  const DirectionImage image_;
  std::optional<FieldStorage> rough_p_, rough_ap_;
  FieldSpan in_,
      out_;  ///< of the operator: the directions of the lightest systems, and their image
  std::vector<Recurrence> sources_;
  std::vector<std::pair<ShiftedFields, std::vector<ShiftedStep>>> heavier_updates_;
};

}  // namespace

std::vector<ShiftedOutcome> multi_shift_cg(const LinearOperator& a, const FieldSpan& y,
                                           const FieldSpan& c, std::span<const double> shifts,
                                           const ShiftedGoal& goal) {
  return MultiShiftCg(a, y, c, shifts, goal).run();
}

}  // namespace plaqos::detail
