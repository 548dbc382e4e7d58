#include "krylov/cg_updates.hpp"

#include <plaqos/operators/detail/sums_by_warp.hpp>

#include "decisions.hpp"

namespace plaqos::detail {
namespace {

static_assert(replayed_iterations % kept_directions(Precision::fixed16) == 0);

using Sums = std::array<double, step_sum_count>;

template <class Real>
PLAQOS_INLINE Sums widened(const Real* terms) {
  return {terms[0], terms[1], terms[2], terms[3], terms[4]};
}

template <Precision P>
struct VectorTerms {
  SiteVectors<arithmetic_precision(P), 1> r;
  SiteVectors<P, 1> p, ap;

  explicit VectorTerms(const StepFields& f) : r(f.r), p(f.p), ap(f.ap) {}

  PLAQOS_INLINE Sums operator()(int slot, int i) const {
    return widened(step_terms(r.load(slot, i), p.load(slot, i), ap.load(slot, i)).data());
  }
};

template <class Real>
struct WarpTerms {
  WarpSums<Real> sums;

  PLAQOS_INLINE Sums operator()(int slot, int warp) const { return widened(sums.of(slot, warp)); }
};

/// Calls `action(terms, count, granule)` with what is left to add up for each slot.
template <class Action>
void with_step_terms(const StepFields& fields, const Action& action) {
  with_precision(fields.p.precision, [&]<Precision P>() {
    if constexpr (has_gpu_shapes) {
      const WarpTerms<RealOf<P>> left{{fields.by_warp, fields.r}};
      if (fields.by_warp != nullptr) return action(left, left.sums.warps, 1024);
    }
    action(VectorTerms<P>(fields), fields.r.records(), 512);
  });
}

/// The sums as they would be for A + shift. |p|² follows from p = r + beta times the p before.
PLAQOS_INLINE Sums shifted(const Sums& sums, CgSlot& slot) {
  if (slot.shift == 0) return sums;
  const auto [r_r, r_p, p_ap, r_ap, ap_ap] = sums;
  slot.p_norm2 = 2 * r_p - r_r + slot.beta * slot.beta * slot.p_norm2;
  const double added = slot.shift * slot.p_norm2;
  return {r_r, r_p, p_ap + added, r_ap + slot.shift * r_p, ap_ap + slot.shift * (2 * p_ap + added)};
}

/// The next residual is known from the sums before it is made, so one global sum serves both
/// coefficients. These forms of them hold for a direction that has been rounded.
struct ChooseCoefficients {
  Iteration<CgSlot> iteration;
  int turn;

  PLAQOS_INLINE void operator()(int slot, const Sums& sums) const {
    if (iteration.is_void(slot)) return;
    ++iteration.slots[slot].done;
    const auto [r_r, r_p, p_ap, r_ap, ap_ap] = shifted(sums, iteration.slots[slot]);
    Standing& standing = iteration.slots[slot].standing;
    double alpha = 0;
    double beta = 0;
    if (standing.active && std::abs(r_p) < 1e30 * p_ap) {
      alpha = r_p / p_ap;
      const double next_r_ap = r_ap - alpha * ap_ap;
      beta = std::max(-next_r_ap / p_ap, 0.0);
      if (standing.record_iteration(r_r - alpha * (r_ap + next_r_ap)))
        call_for_update(iteration, slot);
    } else if (standing.active) {
      standing.stop(StopReason::breakdown);
      call_for_update(iteration, slot);
    }
    iteration.slots[slot].alpha[turn] = alpha;
    iteration.slots[slot].beta = beta;
  }
};

template <Precision P>
struct UpdateVectors {
  using Real = RealOf<P>;
  static constexpr int turns = kept_directions(P);

  SiteVectors<arithmetic_precision(P), 1> step, r;
  SiteVectors<P, 1> ap, directions;
  Iteration<CgSlot> iteration;
  int turn;

  PLAQOS_INLINE void operator()(int slot, int i) const {
    // Everything is loaded before the first branch, so that the waits for memory overlap.
    const bool is_void = iteration.is_void(slot);
    const CgSlot& now = iteration.slots[slot];
    const auto alpha = static_cast<Real>(now.alpha[turn]), beta = static_cast<Real>(now.beta);
    const ColourVector<Real> p = directions.load(slot * turns + turn, i);
    const ColourVector<Real> residual =
        r.load(slot, i) - alpha * (ap.load(slot, i) + static_cast<Real>(now.shift) * p);
    ColourVector<Real> sum{};
    if (turn == turns - 1) {
      sum = step.load(slot, i) + alpha * p;
      PLAQOS_UNROLL
      for (int k = 0; k < turns - 1; ++k) {
        sum = sum + static_cast<Real>(now.alpha[k]) * directions.load(slot * turns + k, i);
      }
    }
    if (is_void || !now.standing.active) return;
    if (turn == turns - 1) step.store(slot, i, 0, sum);
    r.store(slot, i, 0, residual);
    directions.store(slot * turns + (turn + 1) % turns, i, 0, residual + beta * p);
  }
};

struct HandOverSteps {
  AnyVectors<double> y, step, directions;
  int turns, owed_turns;
  const CgSlot* slots;

  PLAQOS_INLINE void operator()(int slot, int i) const {
    const CgSlot& now = slots[slot];
    ColourVector<double> sum = step.load(slot, i);
    for (int k = 0; k < owed_turns; ++k) {
      if (now.alpha[k] != 0) sum = sum + now.alpha[k] * directions.load(slot * turns + k, i);
    }
    y.store(now.source, i, y.load(now.source, i) + sum);
    step.store(slot, i, {});
  }
};

struct ReplaceResidual {
  AnyVectors<double> r, p, c, ay;
  const CgSlot* slots;

  PLAQOS_INLINE std::array<double, 3> operator()(int slot, int i) const {
    const int source = slots[slot].source;
    const ColourVector<double> residual = c.load(source, i) - ay.load(source, i);
    const Complex<double> overlap = dot(residual, p.load(slot, i));
    r.store(slot, i, residual);
    return {norm2(residual), overlap.re, overlap.im};
  }
};

}  // namespace

DirectionImage::DirectionImage(const LinearOperator& a, const FieldSpan& r) : a_(a) {
  if (!has_gpu_shapes) return;  // a CPU has no warps, and finds the fields in its cache
  const std::size_t sums = std::size_t{step_sum_count} * r.sources * (r.slots / warp_threads);
  sums_ = r.lattice->allocate("sums by warp", sums * real_bytes(r.precision));
}

bool is_sum_worth_hiding(const FieldSpan& r) {
  constexpr std::size_t most_bytes = 8 << 20;
  return has_gpu_shapes && r.lattice->geometry.any_halo() &&
         std::size_t{1} * r.sources * r.records() * vector_bytes(r.precision) <= most_bytes;
}

std::vector<StepSums> step_sums(const StepFields& fields, const std::function<void()>& meanwhile) {
  std::vector<StepSums> sums(fields.r.sources);
  with_step_terms(fields, [&](const auto& terms, int count, int /*granule*/) {
    reduce<Combine::sum, step_sum_count>(
        *fields.r.lattice, "plaqos::cg_sums", count, terms,
        {reinterpret_cast<double*>(sums.data()), step_sum_count * sums.size()}, meanwhile);
  });
  return sums;
}

void advance(const CgFields& fields, const StepFields& now, const Iteration<CgSlot>& iteration) {
  const int turn = (iteration.number - 1) % fields.turns();
  with_step_terms(now, [&](const auto& terms, int count, int granule) {
    sum_and_decide("plaqos::cg_sums", now.r, count, terms, ChooseCoefficients{iteration, turn},
                   granule);
  });
  with_precision(now.p.precision, [&]<Precision P>() {
    using Wide = SiteVectors<arithmetic_precision(P), 1>;
    for_each_vector(
        "plaqos::cg_update", now.r,
        UpdateVectors<P>{Wide(fields.step), Wide(fields.r), SiteVectors<P, 1>(fields.ap),
                         SiteVectors<P, 1>(fields.directions), iteration, turn});
  });
}

void hand_over_steps(const FieldSpan& y, const CgFields& fields, int turns, const CgSlot* slots) {
  for_each_vector("plaqos::cg_hand_over", fields.step,
                  HandOverSteps{y, fields.step, fields.directions, fields.turns(), turns, slots});
}

std::vector<TrueResidual> replace_residual(const FieldSpan& r, const FieldSpan& p,
                                           const FieldSpan& c, const FieldSpan& ay,
                                           const CgSlot* slots) {
  return reduce_vectors<TrueResidual>("plaqos::cg_true_residual", r,
                                      ReplaceResidual{r, p, c, ay, slots});
}

}  // namespace plaqos::detail
