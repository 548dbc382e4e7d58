#include "krylov/cg_updates.hpp"

#include <plaqos/fields/detail/each_vector.hpp>

namespace plaqos::detail {
namespace {

constexpr int sum_count = 5;
using Sums = std::array<double, sum_count>;

template <Precision P>
struct IteratedVectors {
  SiteVectors<arithmetic_precision(P), 1> step, r;
  SiteVectors<P, 1> p, ap;

  explicit IteratedVectors(const CgFields& f) : step(f.step), r(f.r), p(f.p), ap(f.ap) {}
};

template <Precision P>
struct SumTerms {
  IteratedVectors<P> fields;

  PLAQOS_INLINE Sums operator()(int slot, int i) const {
    const ColourVector<double> r = cast<double>(fields.r.load(slot, i));
    const ColourVector<double> p = cast<double>(fields.p.load(slot, i));
    const ColourVector<double> ap = cast<double>(fields.ap.load(slot, i));
    return {norm2(r), dot(r, p).re, dot(p, ap).re, dot(r, ap).re, norm2(ap)};
  }
};

/// The next residual is known from the sums before it is made, so one global sum serves both
/// coefficients. These forms of them hold for a direction that has been rounded.
struct ChooseCoefficients {
  CgState state;
  int iteration;

  PLAQOS_INLINE void operator()(int slot, const Sums& sums) const {
    if (iteration > *state.last_iteration) return;
    const auto [r_r, r_p, p_ap, r_ap, ap_ap] = sums;
    Standing& standing = state.slots[slot].standing;
    double alpha = 0;
    double beta = 0;
    if (standing.active && std::abs(r_p) < 1e30 * p_ap) {
      alpha = r_p / p_ap;
      const double next_r_ap = r_ap - alpha * ap_ap;
      beta = std::max(-next_r_ap / p_ap, 0.0);
      if (standing.record_iteration(r_r - alpha * (r_ap + next_r_ap))) call_for_update();
    } else if (standing.active) {
      standing.stop(StopReason::breakdown);
      call_for_update();
    }
    state.slots[slot].alpha = alpha;
    state.slots[slot].beta = beta;
  }

  PLAQOS_INLINE void call_for_update() const {
    Kokkos::atomic_exchange(state.last_iteration, iteration);
  }
};

struct ChooseFromGlobalSums {
  ChooseCoefficients choose;
  const Sums* sums;

  PLAQOS_INLINE void operator()(int slot) const { choose(slot, sums[slot]); }
};

template <Precision P>
struct UpdateVectors {
  using Real = RealOf<P>;
  IteratedVectors<P> fields;
  CgState state;
  int iteration;

  PLAQOS_INLINE void operator()(int slot, int i) const {
    // Everything is loaded before the first branch, so that the waits for memory overlap.
    const int last_iteration = *state.last_iteration;
    const auto alpha = static_cast<Real>(state.slots[slot].alpha);
    const auto beta = static_cast<Real>(state.slots[slot].beta);
    const ColourVector<Real> p = fields.p.load(slot, i);
    const ColourVector<Real> step = fields.step.load(slot, i) + alpha * p;
    const ColourVector<Real> r = fields.r.load(slot, i) - alpha * fields.ap.load(slot, i);
    if (iteration > last_iteration || alpha == 0) return;
    fields.step.store(slot, i, 0, step);
    if (iteration == last_iteration) return;
    fields.r.store(slot, i, 0, r);
    fields.p.store(slot, i, 0, r + beta * p);
  }
};

struct HandOverSteps {
  AnyVectors<double> y, step;
  const CgSlot* slots;

  PLAQOS_INLINE void operator()(int slot, int i) const {
    const int source = slots[slot].source;
    y.store(source, i, y.load(source, i) + step.load(slot, i));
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

template <Precision P>
void advance_in(const CgFields& fields, const CgState& state, int iteration) {
  const FieldSpan& shape = fields.p;
  const LatticeState& lattice = *shape.lattice;
  const IteratedVectors<P> vectors(fields);
  const ChooseCoefficients choose{state, iteration};
  if (lattice.comm.size() == 1) {
    reduce_on_device<Combine::sum, sum_count>(lattice, "plaqos::cg_sums", shape.sources,
                                              shape.records(), SumTerms<P>{vectors}, choose);
  } else {
    const std::vector<Sums> sums =
        reduce_vectors<Sums>("plaqos::cg_sums", shape, SumTerms<P>{vectors});
    launch(lattice.queue, "plaqos::cg_coefficients", shape.sources,
           ChooseFromGlobalSums{choose, on_device(lattice, sums)});
  }
  for_each_vector("plaqos::cg_update", shape, UpdateVectors<P>{vectors, state, iteration});
}

}  // namespace

void advance(const CgFields& fields, const CgState& state, int iteration) {
  with_precision(fields.p.precision,
                 [&]<Precision P>() { advance_in<P>(fields, state, iteration); });
}

void hand_over_steps(const FieldSpan& y, const FieldSpan& step, const CgSlot* slots) {
  for_each_vector("plaqos::cg_hand_over", step, HandOverSteps{y, step, slots});
}

std::vector<TrueResidual> replace_residual(const CgFields& fields, const FieldSpan& c,
                                           const FieldSpan& ay, const CgSlot* slots) {
  return reduce_vectors<TrueResidual>("plaqos::cg_true_residual", fields.r,
                                      ReplaceResidual{fields.r, fields.p, c, ay, slots});
}

}  // namespace plaqos::detail
