// Each iteration takes a direction z, the preconditioned residual, makes its image w = A z
// orthogonal to the earlier images, and removes that from the residual. A cycle ends with a
// reliable update: only then are the directions added to y, in double precision.

#include <plaqos/core/detail/precision.hpp>
#include <plaqos/fields/detail/blas.hpp>

#include "gcr_updates.hpp"

namespace plaqos::detail {
namespace {

/// A cycle that takes a smaller share off the squared residual would only repeat itself.
constexpr double least_gain = 1e-5;

/// How far a squared norm can fall by cancellation and still be more than rounding errors.
constexpr double deepest_fall(Precision p) {
  return p == Precision::float64 ? 1e-26 : p == Precision::float32 ? 1e-10 : 1e-6;
}

class Gcr {
 public:
  Gcr(const KrylovSystem& system, const KrylovGoal& goal)
      : system_(system),
        c_(system.c),
        patience_(goal.patience),
        deepest_fall_(deepest_fall(goal.precision)),
        standings_(system, goal, deepest_fall_),
        slots_(*c_.lattice, standings_, goal.watcher, Launches::one_by_one),
        true_r_("GCR true residual", c_, Precision::float64),
        r_("GCR residual", c_, arithmetic_precision(goal.precision)),
        length_(std::min(goal.cycle_length, longest_gcr_cycle)),
        directions_("GCR directions", c_.slice(0, length_ * c_.sources), goal.precision),
        images_("GCR images", directions_.span, goal.precision) {}

  KrylovResult run() {
    set_zero(system_.y);
    assign(r_.span, c_);
    // A preconditioner's iterations are too dear to waste, and long enough to wait for.
    const int burst = system_.preconditioner == nullptr ? tuning().krylov_burst : 1;
    const Region region("plaqos::iterate_gcr");
    while (standings_.any_active()) {
      slots_.drop_finished(
          [&](int to, int from) { assign(r_.span.slice(to, 1), r_.span.slice(from, 1)); });
      const std::vector<Standing> before = standings_.states();
      for (int slot = 0; slot < slots_.width(); ++slot) {
        slots_[slot].in_cycle = slots_.is_active(slot);
        slots_[slot].factors = {};
      }
      const int done =
          slots_.iterate([&](const auto& now) { iterate(now); }, burst, length_).iterations;
      add_directions(system_.y, directions_.span, slots_.width(), slots_.on_device(done));
      reliable_update(before);
    }
    return standings_.result();
  }

 private:
  FieldSpan of_iteration(const FieldStorage& fields, int k) const {
    return fields.span.slice(k * slots_.width(), slots_.width());
  }

  void iterate(const Iteration<GcrSlot>& now) const {
    std::vector<FieldSpan> images(now.number);
    for (int k = 0; k < now.number; ++k) images[k] = of_iteration(images_, k);
    const FieldSpan r = slots_.in_use(r_), z = of_iteration(directions_, now.number - 1);
    const FieldSpan& w = images.back();
    if (system_.preconditioner == nullptr) {
      assign(z, r);
    } else {
      if (r.precision != z.precision) assign(w, r);
      system_.preconditioner->apply(z, r.precision == z.precision ? r : w, Dagger::no);
    }
    system_.a.apply(w, z, Dagger::no);
    advance(r, images, deepest_fall_, now);
  }

  void reliable_update(const std::vector<Standing>& before) {
    const std::vector<double> after = compute_residual(true_r_.span, system_);
    slots_.gather(r_.span, true_r_.span);
    for (int s = 0; s < c_.sources; ++s) {
      Standing& now = standings_.states()[s];
      if (!now.active) continue;
      standings_.record_update(s, after[s]);
      now.stop_if_hopeless(patience_);
      if (now.active && after[s] > (1 - least_gain) * before[s].residual) {
        now.stop(StopReason::stagnated);
      }
    }
  }

  const KrylovSystem system_;
  const FieldSpan c_;
  const int patience_;
  const double deepest_fall_;
  Standings standings_;
  Slots<GcrSlot> slots_;
  const FieldStorage true_r_, r_;
  const int length_;                        ///< of a cycle
  const FieldStorage directions_, images_;  ///< by iteration, and then by slot
};

}  // namespace

KrylovResult flexible_gcr(const KrylovSystem& system, const KrylovGoal& goal) {
  return Gcr(system, goal).run();
}

}  // namespace plaqos::detail
