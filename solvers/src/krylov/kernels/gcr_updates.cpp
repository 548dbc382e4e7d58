#include "krylov/gcr_updates.hpp"

#include "decisions.hpp"

namespace plaqos::detail {
namespace {

using Now = Iteration<GcrSlot>;

/// y -= factors[k][j] z unless j is negative, and then the overlap of x and y.
template <class Real>
struct SubtractAndOverlap {
  AnyVectors<Real> x, y, z;
  Now now;
  int k, j;

  PLAQOS_INLINE Overlap::Terms operator()(int slot, int i) const {
    if (!now.slots[slot].in_cycle) return {};
    const ColourVector<Real> other = x.load(slot, i);
    ColourVector<Real> updated = y.load(slot, i);
    if (j >= 0) {
      updated = multiply_add(-cast<Real>(now.slots[slot].factors[k][j]), z.load(slot, i), updated);
      y.store(slot, i, updated);
    }
    return Overlap::terms(other, updated);
  }
};

/// Sum j of iteration k gives factors[k][j], and the one after them the new residual.
struct Decide {
  Now now;
  int k, j;
  double deepest_fall;

  PLAQOS_INLINE void operator()(int number, const Overlap& sums) const {
    GcrSlot& slot = now.slots[number];
    if (!slot.in_cycle) return;
    if (j > k) {
      slot.in_cycle =
          !slot.standing.record_iteration(sums.y_norm2) && norm2(slot.factors[k][k]) > 0;
      return;
    }
    if (j == 0) slot.whole_norm2 = sums.y_norm2;
    if (j == k) slot.w_norm2[k] = sums.y_norm2;
    const Complex<double> factor = (j < k ? sums.dot : conj(sums.dot)) / slot.w_norm2[j];
    const bool is_new = j < k || sums.y_norm2 > deepest_fall * slot.whole_norm2;
    slot.factors[k][j] = is_new && is_usable(factor) ? factor : Complex<double>{};
  }
};

struct EndCycleIfAllWait {
  Now now;
  int slots;

  PLAQOS_INLINE void operator()(int /*thread*/) const {
    bool all_wait = true;
    for (int slot = 0; slot < slots; ++slot) all_wait = all_wait && !now.slots[slot].in_cycle;
    if (all_wait) *now.last = std::min(*now.last, now.number);
  }
};

/// Turns the steps along the images into steps along the directions.
struct SubstituteBack {
  Now last;

  PLAQOS_INLINE void operator()(int slot) const {
    auto& factors = last.slots[slot].factors;
    for (int k = last.number - 1; k > 0; --k) {
      for (int j = 0; j < k; ++j) factors[j][j] -= factors[k][j] * factors[k][k];
    }
  }
};

struct AddDirections {
  AnyVectors<double> y, directions;
  int slots;
  Now last;

  PLAQOS_INLINE void operator()(int slot, int i) const {
    const GcrSlot& own = last.slots[slot];
    ColourVector<double> sum = y.load(own.source, i);
    for (int k = last.number - 1; k >= 0; --k) {
      sum = multiply_add(own.factors[k][k], directions.load(k * slots + slot, i), sum);
    }
    y.store(own.source, i, sum);
  }
};

}  // namespace

void add_directions(const FieldSpan& y, const FieldSpan& directions, int slots, const Now& last) {
  launch(y.lattice->queue, "plaqos::gcr_steps", slots, SubstituteBack{last});
  for_each_vector("plaqos::gcr_directions", y.slice(0, slots),
                  AddDirections{y, directions, slots, last});
}

// Modified Gram-Schmidt. Each pass also finds the next overlap, and the last one that with r.
void advance(const FieldSpan& r, std::span<const FieldSpan> images, double deepest_fall,
             const Now& now) {
  const int k = static_cast<int>(images.size()) - 1;
  const FieldSpan& w = images.back();
  with_real(r.precision, [&]<class Real>() {
    for (int j = 0; j <= k + 1; ++j) {
      const FieldSpan& removed = images[std::max(j - 1, 0)];
      const SubtractAndOverlap<Real> pass{
          j < k ? images[j] : j == k ? r : w, j <= k ? w : r, removed, now, k, j - 1};
      sum_and_decide("plaqos::gcr_sums", r, r.records(), pass, Decide{now, k, j, deepest_fall});
    }
  });
  launch(r.lattice->queue, "plaqos::gcr_cycle", 1, EndCycleIfAllWait{now, r.sources});
}

}  // namespace plaqos::detail
