#pragma once

#include <plaqos/core/complex.hpp>
#include <span>

#include "slots.hpp"

// The kernels of GCR.

namespace plaqos::detail {

inline constexpr int longest_gcr_cycle = 10;

struct GcrSlot : Slot {
  /// A source whose update is due waits for the others, rather than cut their cycle short.
  bool in_cycle;
  /// Of the newest image before anything is removed, and of each one after that.
  double whole_norm2;
  std::array<double, longest_gcr_cycle> w_norm2;
  /// A z_k = w_k + the sum over j < k of factors[k][j] w_j. Element [k][k] is the step along w_k.
  std::array<std::array<Complex<double>, longest_gcr_cycle>, longest_gcr_cycle> factors;
};

/// Makes the last of the images orthogonal to the others, and removes it from the residual. What
/// cancels to `deepest_fall` of its squared norm is taken for rounding errors.
void advance(const FieldSpan& r, std::span<const FieldSpan> images, double deepest_fall,
             const Iteration<GcrSlot>& now);

/// Adds to y the steps of a cycle that ended with iteration `last`. The directions are by
/// iteration, and then by slot.
void add_directions(const FieldSpan& y, const FieldSpan& directions, int slots,
                    const Iteration<GcrSlot>& last);

}  // namespace plaqos::detail
