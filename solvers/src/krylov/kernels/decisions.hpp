#pragma once

#include <plaqos/fields/detail/each_vector.hpp>

#include "krylov/slots.hpp"

// How the device turns sums into coefficients.

namespace plaqos::detail {

/// Makes the iteration that this slot has just counted the last.
template <class S>
PLAQOS_INLINE void call_for_update(const Iteration<S>& iteration, int slot) {
  Kokkos::atomic_exchange(iteration.last, iteration.slots[slot].done);
}

template <class Sums, class Decide>
struct DecideFromGlobalSums {
  Decide decide;
  const Sums* sums;

  PLAQOS_INLINE void operator()(int slot) const { decide(slot, sums[slot]); }
};

/// Adds up `terms(slot, i)` over i < length and over all ranks, and has one thread call
/// `decide(slot, sums)`. The host waits for them, with the `meanwhile` of `combine_queued`.
template <class Terms, class Decide>
void sum_beside_and_decide(const char* label, const FieldSpan& shape, int length,
                           const Terms& terms, const Decide& decide,
                           const std::function<void()>& meanwhile, int granule = 512) {
  using Sums = decltype(terms(0, 0));
  const LatticeState& lattice = *shape.lattice;
  // The kernel reads the sums where MPI leaves them, before the next sum can overwrite them.
  const std::span<double> sums = queue_reduction<Combine::sum, std::tuple_size_v<Sums>>(
      lattice, label, shape.sources, length, terms, granule);
  combine_queued(lattice, Combine::sum, sums, meanwhile);
  launch(lattice.queue, "plaqos::choose_coefficients", shape.sources,
         DecideFromGlobalSums<Sums, Decide>{decide, reinterpret_cast<const Sums*>(sums.data())});
}

/// The same with nothing beside it. On one rank the host does not wait.
template <class Terms, class Decide>
void sum_and_decide(const char* label, const FieldSpan& shape, int length, const Terms& terms,
                    const Decide& decide, int granule = 512) {
  const LatticeState& lattice = *shape.lattice;
  if (lattice.comm.size() > 1) {
    return sum_beside_and_decide(label, shape, length, terms, decide, {}, granule);
  }
  reduce_on_device<Combine::sum, std::tuple_size_v<decltype(terms(0, 0))>>(
      lattice, label, shape.sources, length, terms, decide, granule);
}

/// The sums of one slot of two fields x and y.
struct Overlap {
  using Terms = std::array<double, 4>;

  Complex<double> dot;  ///< x† y
  double x_norm2, y_norm2;

  PLAQOS_INLINE Overlap(const Terms& sums)
      : dot{sums[0], sums[1]}, x_norm2(sums[2]), y_norm2(sums[3]) {}

  template <class Real>
  PLAQOS_INLINE static Terms terms(const ColourVector<Real>& x, const ColourVector<Real>& y) {
    const ColourVector<double> wide_x = cast<double>(x), wide_y = cast<double>(y);
    const Complex<double> product = plaqos::dot(wide_x, wide_y);
    return {product.re, product.im, norm2(wide_x), norm2(wide_y)};
  }
};

/// False for a coefficient that is not a number, or that could overflow single precision.
PLAQOS_INLINE bool is_usable(Complex<double> coefficient) { return norm2(coefficient) < 1e36; }

}  // namespace plaqos::detail
