#include "cg_updates.hpp"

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
  CgState* state;
  int iteration;

  PLAQOS_INLINE void operator()(int slot, const Sums& sums) const {
    if (iteration > state->last_iteration) return;
    const auto [r_r, r_p, p_ap, r_ap, ap_ap] = sums;
    Standing& standing = state->standings[state->source_in[slot]];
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
    state->alpha[slot] = alpha;
    state->beta[slot] = beta;
  }

  PLAQOS_INLINE void call_for_update() const {
    Kokkos::atomic_exchange(&state->last_iteration, iteration);
  }
};

struct ChooseFromGlobalSums {
  ChooseCoefficients choose;
  PerSource<Sums> sums;

  PLAQOS_INLINE void operator()(int slot) const { choose(slot, sums[slot]); }
};

template <Precision P>
struct UpdateVectors {
  using Real = RealOf<P>;
  IteratedVectors<P> fields;
  const CgState* state;
  int iteration;

  PLAQOS_INLINE void operator()(int slot, int i) const {
    // Everything is loaded before the first branch, so that the waits for memory overlap.
    const int last_iteration = state->last_iteration;
    const auto alpha = static_cast<Real>(state->alpha[slot]);
    const auto beta = static_cast<Real>(state->beta[slot]);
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
  PerSource<int> source_in;

  PLAQOS_INLINE void operator()(int slot, int i) const {
    y.store(source_in[slot], i, y.load(source_in[slot], i) + step.load(slot, i));
    step.store(slot, i, {});
  }
};

struct ReplaceResidual {
  AnyVectors<double> r, p, c, ay;
  PerSource<int> source_in;

  PLAQOS_INLINE std::array<double, 3> operator()(int slot, int i) const {
    const ColourVector<double> residual = c.load(source_in[slot], i) - ay.load(source_in[slot], i);
    const Complex<double> overlap = dot(residual, p.load(slot, i));
    r.store(slot, i, residual);
    return {norm2(residual), overlap.re, overlap.im};
  }
};

template <Precision P>
void advance_in(const CgFields& fields, CgState* on_device, int iteration) {
  const FieldSpan& shape = fields.p;
  const LatticeState& lattice = *shape.lattice;
  const IteratedVectors<P> vectors(fields);
  const ChooseCoefficients choose{on_device, iteration};
  if (lattice.comm.size() == 1) {
    reduce_on_device<Combine::sum, sum_count>(lattice, "plaqos::cg_sums", shape.sources,
                                              shape.records(), SumTerms<P>{vectors}, choose);
  } else {
    const auto sums =
        reduce_vectors<Combine::sum, sum_count>("plaqos::cg_sums", shape, SumTerms<P>{vectors});
    ChooseFromGlobalSums kernel{choose, {}};
    for (int slot = 0; slot < shape.sources; ++slot) {
      for (int k = 0; k < sum_count; ++k) kernel.sums[slot][k] = sums[k][slot];
    }
    launch(lattice.queue, "plaqos::cg_coefficients", shape.sources, kernel);
  }
  for_each_vector("plaqos::cg_update", shape, UpdateVectors<P>{vectors, on_device, iteration});
}

}  // namespace

void advance(const CgFields& fields, CgState* on_device, int iteration) {
  with_precision(fields.p.precision,
                 [&]<Precision P>() { advance_in<P>(fields, on_device, iteration); });
}

void hand_over_steps(const FieldSpan& y, const FieldSpan& step, const PerSource<int>& source_in) {
  for_each_vector("plaqos::cg_hand_over", step, HandOverSteps{y, step, source_in});
}

PerSource<TrueResidual> replace_residual(const CgFields& fields, const FieldSpan& c,
                                         const FieldSpan& ay, const PerSource<int>& source_in) {
  const auto sums = reduce_vectors<Combine::sum, 3>(
      "plaqos::cg_true_residual", fields.r, ReplaceResidual{fields.r, fields.p, c, ay, source_in});
  PerSource<TrueResidual> residuals{};
  for (int slot = 0; slot < fields.r.sources; ++slot) {
    residuals[slot] = {sums[0][slot], {sums[1][slot], sums[2][slot]}};
  }
  return residuals;
}

}  // namespace plaqos::detail
