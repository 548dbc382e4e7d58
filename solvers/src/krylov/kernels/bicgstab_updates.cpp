#include "krylov/bicgstab_updates.hpp"

#include "decisions.hpp"

namespace plaqos::detail {
namespace {

using Now = Iteration<BiCgSlot>;

PLAQOS_INLINE double cosine(const Overlap& sums) {
  return std::sqrt(norm2(sums.dot) / sums.x_norm2 / sums.y_norm2);
}

PLAQOS_INLINE bool is_lost_in_rounding(const Overlap& sums) { return !(cosine(sums) > 1e-14); }

/// The omega that minimises |r - omega t|, from the overlap of t and r. A small one would spoil the
/// next coefficients, so it is enlarged as Sleijpen and van der Vorst advise.
PLAQOS_INLINE Complex<double> step_along(const Overlap& sums) {
  const double size = std::max(cosine(sums), 0.7) * std::sqrt(sums.y_norm2 / sums.x_norm2);
  const double length = std::sqrt(norm2(sums.dot));
  return length > 0 ? size / length * sums.dot : Complex<double>{size, 0};
}

/// What follows from each sum of an iteration.
struct Decide {
  enum class Stage { beta, alpha, omega, end };

  Now now;
  Stage stage;

  PLAQOS_INLINE void operator()(int number, const Overlap& sums) const {
    BiCgSlot& slot = now.slots[number];
    if (now.is_void(number) || !slot.standing.active) return;
    if (stage == Stage::alpha) {
      slot.must_restart = is_lost_in_rounding(sums) || !is_usable(slot.rho / sums.dot);
      slot.alpha = slot.must_restart ? Complex<double>{} : slot.rho / sums.dot;
    } else if (stage == Stage::omega) {
      slot.omega = is_usable(step_along(sums)) ? step_along(sums) : Complex<double>{};
      slot.beta_per_rho = slot.alpha / slot.omega / slot.rho;
    } else {
      if (stage == Stage::end) record(number, sums.y_norm2);
      slot.beta = sums.dot * slot.beta_per_rho;
      slot.restarts = slot.must_restart || is_lost_in_rounding(sums) || !is_usable(slot.beta);
      slot.rho = slot.restarts ? Complex<double>{sums.y_norm2, 0} : sums.dot;
    }
  }

  PLAQOS_INLINE void record(int number, double residual) const {
    constexpr int patience = 150;
    BiCgSlot& slot = now.slots[number];
    ++slot.done;
    const bool is_due = slot.standing.record_iteration(residual);
    // Without an update due, an omega of 0 means that A maps the residual to nothing.
    if (norm2(slot.omega) == 0 && !is_due) slot.standing.stop(StopReason::breakdown);
    slot.standing.stop_if_hopeless(patience);
    if (is_due || !slot.standing.active) call_for_update(now, number);
  }
};

struct OverlapTerms {
  AnyVectors<double> x, y;

  PLAQOS_INLINE Overlap::Terms operator()(int slot, int i) const {
    return Overlap::terms(x.load(slot, i), y.load(slot, i));
  }
};

template <class Real>
struct Vectors {
  AnyVectors<Real> step, r, shadow, p, ap, ar;
  Now now;

  PLAQOS_INLINE bool rests(int slot) const {
    return now.is_void(slot) || !now.slots[slot].standing.active;
  }
};

/// p = r + beta (p - omega A p), or p = r after a restart.
template <class Real>
struct TurnDirection {
  Vectors<Real> v;

  PLAQOS_INLINE void operator()(int number, int i) const {
    if (v.rests(number)) return;
    const BiCgSlot& slot = v.now.slots[number];
    ColourVector<Real> p = v.r.load(number, i);
    if (slot.restarts) {
      v.shadow.store(number, i, p);
    } else {
      p = multiply_add(cast<Real>(slot.beta), v.p.load(number, i), p);
      p = multiply_add(-cast<Real>(slot.beta * slot.omega), v.ap.load(number, i), p);
    }
    v.p.store(number, i, p);
  }
};

/// r -= alpha A p
template <class Real>
struct StepAlongDirection {
  Vectors<Real> v;

  PLAQOS_INLINE void operator()(int number, int i) const {
    const Complex<Real> alpha = cast<Real>(v.now.slots[number].alpha);
    const auto r = multiply_add(-alpha, v.ap.load(number, i), v.r.load(number, i));
    if (!v.rests(number) && norm2(alpha) != 0) v.r.store(number, i, r);
  }
};

/// step += alpha p + omega r and r -= omega A r. Its terms are of the shadow and the new r.
template <class Real>
struct StepAlongResidual {
  Vectors<Real> v;

  PLAQOS_INLINE Overlap::Terms operator()(int number, int i) const {
    if (v.rests(number)) return {};
    const BiCgSlot& slot = v.now.slots[number];
    const Complex<Real> alpha = cast<Real>(slot.alpha), omega = cast<Real>(slot.omega);
    const ColourVector<Real> old = v.r.load(number, i), shadow = v.shadow.load(number, i);
    const ColourVector<Real> r = multiply_add(-omega, v.ar.load(number, i), old);
    const ColourVector<Real> step =
        multiply_add(alpha, v.p.load(number, i), v.step.load(number, i));
    v.step.store(number, i, multiply_add(omega, old, step));
    v.r.store(number, i, r);
    return Overlap::terms(shadow, r);
  }
};

}  // namespace

void iterate_bicgstab(const LinearOperator& a, const BiCgFields& fields, const Now& now) {
  using Stage = Decide::Stage;
  const auto decide = [&](Stage stage, const auto& terms) {
    sum_and_decide("plaqos::bicgstab_sums", fields.r, fields.r.records(), terms,
                   Decide{now, stage});
  };
  with_real(fields.step.precision, [&]<class Real>() {
    const Vectors<Real> v{fields.step, fields.r, fields.shadow, fields.p, fields.ap,
                          fields.ar,   now};
    if (now.number == 1) decide(Stage::beta, OverlapTerms{fields.shadow, fields.r});
    for_each_vector("plaqos::bicgstab_direction", fields.r, TurnDirection<Real>{v});
    a.apply(fields.ap, fields.p, Dagger::no);
    decide(Stage::alpha, OverlapTerms{fields.shadow, fields.ap});
    for_each_vector("plaqos::bicgstab_step", fields.r, StepAlongDirection<Real>{v});
    a.apply(fields.ar, fields.r, Dagger::no);
    decide(Stage::omega, OverlapTerms{fields.ar, fields.r});
    decide(Stage::end, StepAlongResidual<Real>{v});
  });
}

}  // namespace plaqos::detail
