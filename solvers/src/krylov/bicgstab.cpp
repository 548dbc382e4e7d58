// BiCGStab with reliable updates, as in cg.cpp.

#include <plaqos/core/detail/precision.hpp>
#include <plaqos/fields/detail/blas.hpp>

#include "bicgstab_updates.hpp"
#include "transformed.hpp"

namespace plaqos::detail {
namespace {

class BiCgStab {
 public:
  BiCgStab(const KrylovSystem& system, const KrylovGoal& goal)
      : system_(system),
        c_(system.c),
        standings_(system, goal),
        slots_(*c_.lattice, standings_, goal.watcher, goal.launches),
        true_r_("BiCGStab true residual", c_, Precision::float64),
        step_("BiCGStab step", c_, arithmetic_precision(goal.precision)),
        r_("BiCGStab residual", c_, goal.precision),
        shadow_("BiCGStab shadow", c_, goal.precision),
        p_("BiCGStab direction", c_, goal.precision),
        ap_("BiCGStab image of the direction", c_, goal.precision),
        ar_("BiCGStab image of the residual", c_, goal.precision) {}

  KrylovResult run() {
    set_zero(system_.y);
    assign(r_.span, c_);
    const Region region("plaqos::iterate_bicgstab");
    while (standings_.any_active()) {
      slots_.drop_finished([&](int to, int from) {
        for (const FieldSpan& field : {r_.span, shadow_.span, p_.span, ap_.span}) {
          assign(field.slice(to, 1), field.slice(from, 1));
        }
      });
      const BiCgFields fields{slots_.in_use(step_), slots_.in_use(r_),  slots_.in_use(shadow_),
                              slots_.in_use(p_),    slots_.in_use(ap_), slots_.in_use(ar_)};
      slots_.iterate([&](const auto& now) { iterate_bicgstab(system_.a, fields, now); },
                     tuning().krylov_burst);
      reliable_update(fields);
    }
    return standings_.result();
  }

 private:
  void reliable_update(const BiCgFields& fields) {
    slots_.for_each_run([&](int slot, int source, int count) {
      const FieldSpan y = system_.y.slice(source, count);
      assign(y, 1, y, 1, fields.step.slice(slot, count));
    });
    set_zero(fields.step);
    const std::vector<double> true_residual = compute_residual(true_r_.span, system_);
    slots_.gather(fields.r, true_r_.span);
    for (int slot = 0; slot < slots_.width(); ++slot) {
      const int source = slots_[slot].source;
      if (slots_.is_active(slot) && standings_.record_update(source, true_residual[source])) {
        slots_[slot].must_restart = true;
      }
    }
  }

  const KrylovSystem system_;
  const FieldSpan c_;
  Standings standings_;
  Slots<BiCgSlot> slots_;
  const FieldStorage true_r_, step_, r_, shadow_, p_, ap_, ar_;
};

}  // namespace

KrylovResult bicgstab(const KrylovSystem& system, const KrylovGoal& goal) {
  if (system.preconditioner != nullptr) return with_linear_preconditioner(bicgstab, system, goal);
  return BiCgStab(system, goal).run();
}

}  // namespace plaqos::detail
