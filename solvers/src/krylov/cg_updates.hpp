#pragma once

#include "slots.hpp"
#include "step_sums.hpp"

// The kernels of conjugate gradients.

namespace plaqos::detail {

/// Directions take this many fields in turn, and are added to the steps together. That spares
/// passes over the steps, and pays where a direction is the smaller.
constexpr int kept_directions(Precision precision) {
  return precision == Precision::fixed16 ? 4 : 1;
}

struct CgSlot : Slot {
  std::array<double, kept_directions(Precision::fixed16)> alpha;  ///< by turn
  double beta;
  double shift;    ///< added to the operator
  double p_norm2;  ///< of the direction that beta multiplies; kept only with a shift

  // For overlapped steps.
  double p_ap;  ///< of the last direction, or 0 where that is to be forgotten
  double mend;  ///< the multiple of it that the guess lacks
  bool moves;
};

/// By slot. The directions and the image are in the iteration's precision, and the other two in
/// that of its arithmetic: only what the operator reads and writes gains much from 16 bits.
struct CgFields {
  FieldSpan step, r, ap;
  FieldSpan directions;  ///< by slot, and then by turn

  int turns() const { return kept_directions(ap.precision); }
  FieldSpan p(int turn) const { return directions.every(turns(), turn); }
};

/// The rest of an iteration, in two kernels: its coefficients, and then r -= alpha ap and the next
/// p = r + beta p. Iteration 1 has turn 0, and the last turn adds each alpha p to the steps. If a
/// reliable update falls due, all fields are left for that.
void advance(const CgFields& fields, const StepFields& now, const Iteration<CgSlot>& iteration);

/// y += step and the first `turns` of alpha p, and step = 0.
void hand_over_steps(const FieldSpan& y, const CgFields& fields, int turns, const CgSlot* slots);

struct TrueResidual {
  double norm2;
  std::complex<double> dot_direction;
};

/// r = c - ay. r and p are by slot.
std::vector<TrueResidual> replace_residual(const FieldSpan& r, const FieldSpan& p,
                                           const FieldSpan& c, const FieldSpan& ay,
                                           const CgSlot* slots);

}  // namespace plaqos::detail
