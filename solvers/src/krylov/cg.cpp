// The iteration runs in low precision and gathers its steps in `step`. Whenever the residual has
// fallen tenfold, a reliable update adds them to y and recomputes the residual in double precision.
// The search direction survives that, so little of the Krylov space is lost.
// With deflation, some updates also take the low modes out of the residual.

#include <cmath>
#include <plaqos/core/detail/precision.hpp>
#include <plaqos/fields/detail/blas.hpp>

#include "cg_updates.hpp"
#include "overlapped_steps.hpp"
#include "projection_schedule.hpp"
#include "transformed.hpp"

namespace plaqos::detail {
namespace {

/// Of the squared residual, from one reliable update to the next.
double fall_between_updates(const KrylovSystem& system) {
  if (system.low_modes == nullptr) return 1e-2;
  return std::pow(1e-2, ProjectionSchedule::digits_between_updates(system.iterations_per_digit));
}

class ConjugateGradient {
 public:
  ConjugateGradient(const KrylovSystem& system, const KrylovGoal& goal)
      : system_(system),
        c_(system.c),
        standings_(system, goal, fall_between_updates(system)),
        slots_(*c_.lattice, standings_, goal.watcher, goal.launches),
        ay_("CG true product", c_, Precision::float64),
        step_("CG step", c_, arithmetic_precision(goal.precision)),
        r_("CG residual", c_, arithmetic_precision(goal.precision)),
        directions_("CG directions", c_.slice(0, c_.sources * kept_directions(goal.precision)),
                    goal.precision),
        ap_("CG product", c_, goal.precision),
        image_(system.a, r_.span),
        schedules_(c_.sources, ProjectionSchedule(system.iterations_per_digit)) {
    for (int s = 0; s < std::ssize(system.shifts); ++s) slots_[s].shift = system.shifts[s];
    if (system.a.root() != nullptr && is_sum_worth_hiding(r_.span)) {
      last_step_ = {{"CG last direction", c_, r_.span.precision},
                    {"CG last product", c_, r_.span.precision}};
    }
  }

  KrylovResult run() {
    set_zero(system_.y);
    assign(r_.span, c_);
    if (system_.low_modes != nullptr && standings_.any_active()) {
      slots_.send();
      project();
      set_deadlines();
    }
    assign(fields().p(0), r_.span);
    const Region region("plaqos::iterate_cg");
    while (standings_.any_active()) {
      slots_.drop_finished([&](int to, int from) {
        const auto move = [&](const FieldSpan& field) {
          assign(field.slice(to, 1), field.slice(from, 1));
        };
        move(r_.span);
        move(fields().p(0));
        if (!last_step_) return;
        move(last_step_->p.span);
        move(last_step_->ap.span);
      });
      reliable_update(iterate_until_update_is_due());
    }
    return standings_.result();
  }

 private:
  struct LastStep {
    FieldStorage p, ap;
  };

  int width() const { return slots_.width(); }

  CgFields fields() const {
    return {slots_.in_use(step_), slots_.in_use(r_), slots_.in_use(ap_),
            directions_.span.slice(0, width() * kept_directions(ap_.span.precision))};
  }

  /// Returns the turns whose steps are still owed.
  int iterate_until_update_is_due() {
    const CgFields now = fields();
    if (last_step_) {
      const OverlappedFields all{now.step,
                                 now.r,
                                 now.p(0),
                                 now.ap,
                                 slots_.in_use(last_step_->p),
                                 slots_.in_use(last_step_->ap)};
      slots_.iterate(
          [&](const Iteration<CgSlot>& iteration) {
            take_overlapped_step(system_.a, all, iteration);
          },
          tuning().krylov_burst);
      return 0;
    }
    const auto queue = [&](const Iteration<CgSlot>& iteration) {
      const FieldSpan p = now.p((iteration.number - 1) % now.turns());
      advance(now, image_.make(now.r, p, now.ap), iteration);
    };
    const auto [iterations, is_due] = slots_.iterate(queue, tuning().krylov_burst);
    return is_due ? (iterations - 1) % now.turns() + 1 : iterations % now.turns();
  }

  FieldSpan last_direction(int owed_turns) const {
    return last_step_ ? slots_.in_use(last_step_->p) : fields().p(std::max(owed_turns - 1, 0));
  }

  /// Moves the steps into y, and leaves its residual in r.
  std::vector<TrueResidual> take_stock(int owed_turns) const {
    const CgSlot* const slots = slots_.on_device().slots;
    hand_over_steps(system_.y, fields(), owed_turns, slots);
    system_.a.apply(ay_.span, system_.y, Dagger::no);
    if (!system_.shifts.empty()) {
      const Coefficients shifts(system_.shifts.begin(), system_.shifts.end());
      assign(ay_.span, 1, ay_.span, shifts, system_.y);
    }
    return replace_residual(fields().r, last_direction(owed_turns), c_, ay_.span, slots);
  }

  /// Steps along the low modes. All active sources do so together, for the price of one.
  void project() {
    const CgFields now = fields();
    Coefficients moves(width());
    for (int slot = 0; slot < width(); ++slot) moves[slot] = slots_.is_active(slot) ? 1 : 0;
    system_.low_modes->apply(now.step, now.r, Dagger::no);
    if (std::ranges::count(moves, 0.0) > 0) assign(now.step, moves, now.step);
    const std::vector<TrueResidual> truth = take_stock(0);
    for (int slot = 0; slot < width(); ++slot) {
      if (!slots_.is_active(slot)) continue;
      const int source = slots_[slot].source;
      schedules_[source].record_projection(standings_.states()[source], truth[slot].norm2);
      standings_.record_jump(source, truth[slot].norm2);
    }
  }

  bool is_projection_due() {
    if (system_.low_modes == nullptr) return false;
    bool is_due = false;
    for (int s = 0; s < c_.sources; ++s) {
      is_due |= standings_.is_active(s) && schedules_[s].is_due(standings_.states()[s]);
    }
    return is_due;
  }

  void set_deadlines() {
    for (int s = 0; s < c_.sources; ++s) schedules_[s].set_deadline(standings_.states()[s]);
  }

  void forget_direction(int slot) { slots_[slot].beta = slots_[slot].p_ap = 0; }

  void reliable_update(int owed_turns) {
    const std::vector<TrueResidual> truth = take_stock(owed_turns);
    Coefficients keep_r(width()), keep_p(width());
    for (int slot = 0; slot < width(); ++slot) {
      if (!slots_.is_active(slot)) continue;
      const bool drifted = standings_.record_update(slots_[slot].source, truth[slot].norm2);
      if (!slots_.is_active(slot)) continue;
      // The old direction is made orthogonal to the new residual, or dropped if that has moved far.
      if (drifted) forget_direction(slot);
      keep_p[slot] = slots_[slot].beta;
      slots_[slot].p_norm2 -= std::norm(truth[slot].dot_direction) / truth[slot].norm2;
      keep_r[slot] = 1.0 - keep_p[slot] * truth[slot].dot_direction / truth[slot].norm2;
    }
    if (is_projection_due()) {
      project();
      assign(fields().p(0), fields().r);  // the old direction would bring the low modes back
      for (int slot = 0; slot < width(); ++slot) forget_direction(slot);
    } else {
      assign(fields().p(0), keep_r, fields().r, keep_p, last_direction(owed_turns));
    }
    if (system_.low_modes != nullptr) set_deadlines();
  }

  const KrylovSystem system_;
  const FieldSpan c_;
  Standings standings_;
  Slots<CgSlot> slots_;
  const FieldStorage ay_, step_, r_, directions_, ap_;
  const DirectionImage image_;
  std::optional<LastStep> last_step_;          ///< only if the steps are overlapped
  std::vector<ProjectionSchedule> schedules_;  ///< by source
};

}  // namespace

KrylovResult conjugate_gradient(const KrylovSystem& system, const KrylovGoal& goal) {
  const bool is_plain = system.preconditioner == nullptr;
  if (system.a.is_positive()) {
    return is_plain ? ConjugateGradient(system, goal).run() : flexible_cg(system, goal);
  }
  return (is_plain ? on_normal_equations : with_linear_preconditioner)(conjugate_gradient, system,
                                                                       goal);
}

}  // namespace plaqos::detail
