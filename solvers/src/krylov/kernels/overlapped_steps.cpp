#include "krylov/overlapped_steps.hpp"

#include "decisions.hpp"

namespace plaqos::detail {
namespace {

using Sums = std::array<double, 6>;

template <Precision P>
struct GuessTerms {
  SiteVectors<arithmetic_precision(P), 1> r, p, ap;
  SiteVectors<P, 1> guess, halfway;

  PLAQOS_INLINE Sums operator()(int slot, int i) const {
    const ColourVector<RealOf<P>> residual = r.load(slot, i), g = guess.load(slot, i);
    return {norm2(residual),
            dot(residual, g).re,
            dot(residual, p.load(slot, i)).re,
            dot(g, ap.load(slot, i)).re,
            norm2(g),
            norm2(halfway.load(slot, i))};
  }
};

struct MendGuess {
  /// A smaller share of the guess's g†Ag would leave a direction that is mostly rounding errors.
  static constexpr double least_share_left = 1e-3;

  Iteration<CgSlot> iteration;
  double diagonal;

  PLAQOS_INLINE void operator()(int number, const Sums& sums) const {
    CgSlot& slot = iteration.slots[number];
    const bool is_void = iteration.is_void(number);
    slot.moves = false;
    if (is_void) return;
    ++slot.done;
    if (!slot.standing.active) return;

    const auto [r_r, r_g, r_p, g_ap, g_g, bg_bg] = sums;
    const double g_ag = bg_bg + (diagonal + slot.shift) * g_g;
    const double wanted = slot.p_ap > 0 ? -g_ap / slot.p_ap : 0;
    slot.mend = g_ag + wanted * g_ap > least_share_left * g_ag ? wanted : 0;
    slot.beta = std::max(slot.beta + wanted, 0.0);
    slot.p_ap = g_ag + slot.mend * g_ap;
    const double along = r_g + slot.mend * r_p;
    slot.moves = std::abs(along) < 1e30 * slot.p_ap;
    slot.alpha[0] = slot.moves ? along / slot.p_ap : 0;

    const bool is_due = slot.standing.record_iteration(r_r);
    if (!is_due && !slot.moves) slot.standing.stop(StopReason::breakdown);
    if (is_due || !slot.moves) call_for_update(iteration, number);
  }
};

template <Precision P>
struct StepAndGuess {
  using Real = RealOf<P>;

  SiteVectors<arithmetic_precision(P), 1> step, r, p, ap;
  SiteVectors<P, 1> guess, image;
  const CgSlot* slots;
  double diagonal;

  PLAQOS_INLINE void operator()(int slot, int i) const {
    const CgSlot& now = slots[slot];
    const auto alpha = static_cast<Real>(now.alpha[0]), mend = static_cast<Real>(now.mend);
    const ColourVector<Real> g = guess.load(slot, i);
    const ColourVector<Real> direction = g + mend * p.load(slot, i);
    const ColourVector<Real> product =
        image.load(slot, i) + static_cast<Real>(diagonal + now.shift) * g + mend * ap.load(slot, i);
    const ColourVector<Real> residual = r.load(slot, i) - alpha * product;
    const ColourVector<Real> sum = step.load(slot, i) + alpha * direction;
    if (!now.moves) return;
    step.store(slot, i, 0, sum);
    r.store(slot, i, 0, residual);
    p.store(slot, i, 0, direction);
    ap.store(slot, i, 0, product);
    guess.store(slot, i, 0, residual + static_cast<Real>(now.beta) * direction);
  }
};

}  // namespace

void take_overlapped_step(const LinearOperator& a, const OverlappedFields& fields,
                          const Iteration<CgSlot>& iteration) {
  const Root& b = *a.root();
  const FieldSpan halfway = b.apply_root(fields.guess);
  with_precision(fields.guess.precision, [&]<Precision P>() {
    using Wide = SiteVectors<arithmetic_precision(P), 1>;
    using Narrow = SiteVectors<P, 1>;
    const Wide r(fields.r), p(fields.p), ap(fields.ap);
    const Narrow guess(fields.guess);
    sum_beside_and_decide("plaqos::cg_sums", fields.r, fields.r.records(),
                          GuessTerms<P>{r, p, ap, guess, Narrow(halfway)},
                          MendGuess{iteration, a.lower_bound()},
                          [&] { b.apply_root_adjoint(fields.image, halfway); });
    for_each_vector("plaqos::cg_update", fields.r,
                    StepAndGuess<P>{Wide(fields.step), r, p, ap, guess, Narrow(fields.image),
                                    iteration.slots, a.lower_bound()});
  });
}

}  // namespace plaqos::detail
