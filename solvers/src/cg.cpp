// The iteration runs in low precision and gathers its steps in `step`. Whenever the residual has
// fallen tenfold, a reliable update adds them to y and recomputes the residual in double precision.
// The search direction survives that, so little of the Krylov space is lost. Between two updates
// the device decides everything, and the host queues bursts of iterations without waiting.

#include <cmath>
#include <numeric>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/precision.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/solvers/detail/krylov.hpp>

#include "cg_updates.hpp"

namespace plaqos::detail {
namespace {

constexpr int longest_burst = 32;

/// A workspace of the lattice, since pinned memory is slow to get.
struct StagedCgState {
  explicit StagedCgState(const LatticeState& lattice)
      : buffer(lattice.allocate("staged CG state", sizeof(CgState), Memory::pinned)) {}
  Buffer buffer;
};

class ConjugateGradient {
 public:
  ConjugateGradient(LinearOperator& a, const FieldSpan& y, const FieldSpan& c,
                    const KrylovGoal& goal)
      : a_(a),
        y_(y),
        c_(c),
        lattice_(*c.lattice),
        is_watched_(goal.progress != nullptr),
        standings_(goal, c),
        initial_(standings_.states()),
        ay_("CG true product", c, Precision::float64),
        step_("CG step", c, arithmetic_precision(goal.precision)),
        r_("CG residual", c, arithmetic_precision(goal.precision)),
        p_("CG direction", c, goal.precision),
        ap_("CG product", c, goal.precision),
        on_device_(lattice_.allocate("CG state", sizeof(CgState))),
        staged_(*lattice_.workspace<StagedCgState>().buffer.data<CgState>()),
        slots_(c.sources) {
    std::iota(state_.source_in.begin(), state_.source_in.end(), 0);
    reserve_for(a, c, goal.precision);
  }

  KrylovResult run() {
    set_zero(y_);
    assign(r_.span, c_);
    assign(p_.span, c_);
    const Region region("plaqos::iterate_cg");
    while (standings_.any_active()) {
      drop_finished_sources();
      iterate_until_update_is_due();
      reliable_update();
    }
    return standings_.result();
  }

 private:
  CgFields fields() const {
    return {step_.span.slice(0, slots_), r_.span.slice(0, slots_), p_.span.slice(0, slots_),
            ap_.span.slice(0, slots_)};
  }

  bool is_active(int slot) const { return standings_.is_active(state_.source_in[slot]); }

  /// Hops take sources in threes.
  void drop_finished_sources() {
    int active = 0;
    for (int slot = 0; slot < slots_; ++slot) active += is_active(slot) ? 1 : 0;
    const int needed = std::min(slots_, active == 1 ? 1 : (active + 2) / 3 * 3);
    for (int slot = needed, free = 0; slot < slots_; ++slot) {
      if (!is_active(slot)) continue;
      while (is_active(free)) ++free;
      assign(r_.span.slice(free, 1), r_.span.slice(slot, 1));
      assign(p_.span.slice(free, 1), p_.span.slice(slot, 1));
      state_.source_in[free] = state_.source_in[slot];
    }
    slots_ = needed;
  }

  void iterate_until_update_is_due() {
    const CgFields now = fields();
    send_state();
    int iteration = 0;
    for (bool is_due = false; !is_due;) {
      for (int left = burst_length(); left > 0; --left) {
        a_.apply(now.ap, now.p, Dagger::no);
        advance(now, on_device_.data<CgState>(), ++iteration);
      }
      fetch_state();
      is_due = standings_.report_progress() == Progress::stop || state_.last_iteration <= iteration;
    }
  }

  /// Half the iterations until an update is due at the mean rate so far: those past it are wasted.
  int burst_length() const {
    if (is_watched_ || !runs_on_gpu() || lattice_.comm.size() > 1) return 1;
    double length = longest_burst;
    for (int s = 0; s < c_.sources; ++s) {
      const Standing& now = state_.standings[s];
      if (!now.active) continue;
      length =
          std::min({length, now.iterations / 2.0 + 1, 1.0 * now.max_iterations - now.iterations});
      const double fallen = std::log(initial_[s].residual / now.residual);
      const double to_fall = std::log(now.residual / now.next_mark());
      if (fallen > 0) length = std::min(length, now.iterations * to_fall / fallen / 2);
    }
    return static_cast<int>(std::max(1.0, length));
  }

  // Each use of the staged copy ends in a wait, but for this one, which the next fetch follows.
  void send_state() {
    state_.standings = standings_.states();
    state_.last_iteration = INT_MAX;
    staged_ = state_;
    copy_bytes(lattice_.queue, on_device_.data(), Memory::device, &staged_, Memory::pinned,
               sizeof(CgState));
  }

  void fetch_state() {
    copy_bytes(lattice_.queue, &staged_, Memory::pinned, on_device_.data(), Memory::device,
               sizeof(CgState));
    lattice_.queue.wait("plaqos: see where CG stands");
    state_ = staged_;
    standings_.states() = state_.standings;
  }

  void reliable_update() {
    const CgFields now = fields();
    hand_over_steps(y_, now.step, state_.source_in);
    a_.apply(ay_.span, y_, Dagger::no);
    const PerSource<TrueResidual> truth = replace_residual(now, c_, ay_.span, state_.source_in);
    Coefficients keep_r{}, keep_p{};
    for (int slot = 0; slot < slots_; ++slot) {
      if (!is_active(slot)) continue;
      const bool drifted = standings_.record_update(state_.source_in[slot], truth[slot].norm2);
      if (!is_active(slot)) continue;
      // The old direction is made orthogonal to the new residual, or dropped if that has drifted.
      keep_p[slot] = drifted ? 0 : state_.beta[slot];
      keep_r[slot] = 1.0 - keep_p[slot] * truth[slot].dot_direction / truth[slot].norm2;
    }
    assign(now.p, keep_r, now.r, keep_p, now.p);
  }

  LinearOperator& a_;
  const FieldSpan y_, c_;
  const LatticeState& lattice_;
  const bool is_watched_;
  Standings standings_;
  const PerSource<Standing> initial_;
  const FieldStorage ay_, step_, r_, p_, ap_;
  const Buffer on_device_;
  CgState& staged_;
  CgState state_{};
  int slots_;
};

}  // namespace

KrylovResult conjugate_gradient(LinearOperator& a, const FieldSpan& y, const FieldSpan& c,
                                const KrylovGoal& goal) {
  return ConjugateGradient(a, y, c, goal).run();
}

}  // namespace plaqos::detail
