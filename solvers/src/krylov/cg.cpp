// The iteration runs in low precision and gathers its steps in `step`. Whenever the residual has
// fallen tenfold, a reliable update adds them to y and recomputes the residual in double precision.
// The search direction survives that, so little of the Krylov space is lost. Between two updates
// the device decides everything, and the host queues bursts of iterations without waiting.
// With deflation, some updates also take the low modes out of the residual.

#include <climits>
#include <cmath>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/precision.hpp>
#include <plaqos/fields/detail/blas.hpp>

#include "cg_updates.hpp"
#include "projection_schedule.hpp"
#include "transformed.hpp"

namespace plaqos::detail {
namespace {

/// The last iteration, and then the slots, in one block that moves in one copy.
CgState state_in(const Buffer& buffer) { return {buffer.data<CgSlot>() + 1, buffer.data<int>()}; }

/// A workspace of the lattice, since pinned memory is slow to get.
struct StagedCgState {
  explicit StagedCgState(const LatticeState& /*lattice*/) {}

  Buffer buffer;
};

class ConjugateGradient {
 public:
  ConjugateGradient(const KrylovSystem& system, const KrylovGoal& goal)
      : system_(system),
        c_(system.c),
        lattice_(*c_.lattice),
        watcher_(goal.watcher),
        longest_burst_(lattice_.comm.size() > 1 ? 1 : tuning().cg_burst),
        standings_(system, goal),
        initial_(standings_.states()),
        ay_("CG true product", c_, Precision::float64),
        step_("CG step", c_, arithmetic_precision(goal.precision)),
        r_("CG residual", c_, arithmetic_precision(goal.precision)),
        p_("CG direction", c_, goal.precision),
        ap_("CG product", c_, goal.precision),
        on_device_(lattice_.allocate("CG state", (c_.sources + 1) * sizeof(CgSlot))),
        slots_(c_.sources),
        schedules_(c_.sources, ProjectionSchedule(system.iterations_per_digit)) {
    for (int s = 0; s < c_.sources; ++s) slots_[s].source = s;
    Buffer& staged = lattice_.workspace<StagedCgState>().buffer;
    lattice_.grow(staged, "staged CG state", on_device_.bytes(), Memory::pinned);
    staged_ = staged;
  }

  KrylovResult run() {
    set_zero(system_.y);
    assign(r_.span, c_);
    if (system_.low_modes != nullptr && standings_.any_active()) {
      send_state();
      project();
      set_deadlines();
    }
    assign(p_.span, r_.span);
    const Region region("plaqos::iterate_cg");
    while (standings_.any_active()) {
      drop_finished_sources();
      iterate_until_update_is_due();
      reliable_update();
    }
    return standings_.result();
  }

 private:
  int width() const { return static_cast<int>(slots_.size()); }

  CgFields fields() const {
    return {step_.span.slice(0, width()), r_.span.slice(0, width()), p_.span.slice(0, width()),
            ap_.span.slice(0, width())};
  }

  bool is_active(int slot) const { return standings_.is_active(slots_[slot].source); }

  /// Hops take sources in threes.
  void drop_finished_sources() {
    int active = 0;
    for (int slot = 0; slot < width(); ++slot) active += is_active(slot) ? 1 : 0;
    const int needed = std::min(width(), active == 1 ? 1 : (active + 2) / 3 * 3);
    for (int slot = needed, free = 0; slot < width(); ++slot) {
      if (!is_active(slot)) continue;
      while (is_active(free)) ++free;
      assign(r_.span.slice(free, 1), r_.span.slice(slot, 1));
      assign(p_.span.slice(free, 1), p_.span.slice(slot, 1));
      slots_[free] = slots_[slot];
    }
    slots_.resize(needed);
  }

  void iterate_until_update_is_due() {
    const CgFields now = fields();
    send_state();
    int iteration = 0;
    for (bool is_due = false; !is_due;) {
      int reported = iteration;
      for (int left = burst_length(); left > 0; --left) {
        system_.a.apply(now.ap, now.p, Dagger::no);
        advance(now, state_in(on_device_), ++iteration);
      }
      const int last = fetch_state();
      is_due = last <= iteration;
      for (; reported < std::min(iteration, last); ++reported)
        is_due |= standings_.report_progress() == Progress::stop;
    }
  }

  /// Half the iterations until an update is due at the mean rate so far: those past it are wasted.
  int burst_length() const {
    double length = std::min(longest_burst_,
                             watcher_ != nullptr ? watcher_->iterations_to_next_call() : INT_MAX);
    for (const CgSlot& slot : slots_) {
      const Standing& now = slot.standing;
      if (!now.active) continue;
      const double allowed = std::min(now.max_iterations, now.update_at) - now.iterations;
      length = std::min({length, now.iterations / 2.0 + 1, allowed});
      const double fallen = std::log(initial_[slot.source].residual / now.residual);
      const double to_fall = std::log(now.residual / now.next_mark());
      if (fallen > 0) length = std::min(length, now.iterations * to_fall / fallen / 2);
    }
    return static_cast<int>(std::max(1.0, length));
  }

  // Each use of the staged copy ends in a wait, but for this one, which the next fetch follows.
  void send_state() {
    for (CgSlot& slot : slots_) slot.standing = standings_.states()[slot.source];
    std::ranges::copy(slots_, state_in(staged_).slots);
    *state_in(staged_).last_iteration = INT_MAX;
    copy_bytes(lattice_.queue, on_device_.data(), Memory::device, staged_.data(), Memory::pinned,
               on_device_.bytes());
  }

  /// Returns the last iteration.
  int fetch_state() {
    copy_bytes(lattice_.queue, staged_.data(), Memory::pinned, on_device_.data(), Memory::device,
               on_device_.bytes());
    lattice_.queue.wait("plaqos: see where CG stands");
    std::copy_n(state_in(staged_).slots, width(), slots_.begin());
    for (const CgSlot& slot : slots_) standings_.states()[slot.source] = slot.standing;
    return *state_in(staged_).last_iteration;
  }

  /// Moves the steps into y, and leaves its residual in r.
  std::vector<TrueResidual> take_stock() const {
    const CgSlot* const slots = state_in(on_device_).slots;
    hand_over_steps(system_.y, fields().step, slots);
    system_.a.apply(ay_.span, system_.y, Dagger::no);
    return replace_residual(fields(), c_, ay_.span, slots);
  }

  /// Steps along the low modes. All active sources do so together, for the price of one.
  std::vector<TrueResidual> project() {
    const CgFields now = fields();
    Coefficients moves(width());
    for (int slot = 0; slot < width(); ++slot) moves[slot] = is_active(slot) ? 1 : 0;
    system_.low_modes->apply(now.step, now.r, Dagger::no);
    if (std::ranges::count(moves, 0.0) > 0) assign(now.step, moves, now.step);
    std::vector<TrueResidual> truth = take_stock();
    for (int slot = 0; slot < width(); ++slot) {
      if (!is_active(slot)) continue;
      const int source = slots_[slot].source;
      schedules_[source].record_projection(standings_.states()[source], truth[slot].norm2);
      standings_.record_jump(source, truth[slot].norm2);
    }
    return truth;
  }

  bool is_projection_due() {
    if (system_.low_modes == nullptr) return false;
    return std::ranges::any_of(slots_, [&](const CgSlot& slot) {
      const Standing& now = standings_.states()[slot.source];
      return now.active && schedules_[slot.source].is_due(now);
    });
  }

  void set_deadlines() {
    for (int s = 0; s < c_.sources; ++s) schedules_[s].set_deadline(standings_.states()[s]);
  }

  void reliable_update() {
    const std::vector<TrueResidual> before = take_stock();
    std::vector<bool> drifted(width());
    for (int slot = 0; slot < width(); ++slot) {
      if (!is_active(slot)) continue;
      drifted[slot] = standings_.record_update(slots_[slot].source, before[slot].norm2);
    }
    const std::vector<TrueResidual> truth = is_projection_due() ? project() : before;
    if (system_.low_modes != nullptr) set_deadlines();

    Coefficients keep_r(width()), keep_p(width());
    for (int slot = 0; slot < width(); ++slot) {
      if (!is_active(slot)) continue;
      // The old direction is made orthogonal to the new residual, or dropped if that has moved far.
      const double moved = truth[slot].norm2 / before[slot].norm2;
      keep_p[slot] = drifted[slot] || moved < 0.5 || moved > 2 ? 0 : slots_[slot].beta;
      keep_r[slot] = 1.0 - keep_p[slot] * truth[slot].dot_direction / truth[slot].norm2;
    }
    assign(fields().p, keep_r, fields().r, keep_p, fields().p);
  }

  const KrylovSystem system_;
  const FieldSpan c_;
  const LatticeState& lattice_;
  const Watcher* const watcher_;
  const int longest_burst_;
  Standings standings_;
  const std::vector<Standing> initial_;
  const FieldStorage ay_, step_, r_, p_, ap_;
  const Buffer on_device_;
  Buffer staged_;
  std::vector<CgSlot> slots_;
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
