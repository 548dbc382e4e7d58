#pragma once

#include "standings.hpp"

// The kernels of conjugate gradients. The iterated fields hold the sources in *slots*, with those
// still active in front, so that finished ones cost nothing.

namespace plaqos::detail {

/// What the device keeps of a slot between iterations.
struct CgSlot {
  Standing standing;
  int source;
  double alpha, beta;
};

/// In device memory.
struct CgState {
  CgSlot* slots;
  /// The iteration after which a reliable update fell due. Later ones that were queued do nothing,
  /// so the result does not depend on when the host looks.
  int* last_iteration;
};

/// By slot. The direction and its image are in the iteration's precision, and the other two in
/// that of its arithmetic: only what the operator reads and writes gains much from 16 bits.
struct CgFields {
  FieldSpan step, r, p, ap;
};

/// The rest of an iteration once ap = A p, in two kernels: all its sums and coefficients, and then
/// step += alpha p, r -= alpha ap and p = r + beta p. If a reliable update falls due, r and p are
/// left for that. On one rank the host does not wait.
void advance(const CgFields& fields, const CgState& state, int iteration);

/// y += step, and step = 0.
void hand_over_steps(const FieldSpan& y, const FieldSpan& step, const CgSlot* slots);

struct TrueResidual {
  double norm2;
  std::complex<double> dot_direction;
};

/// r = c - ay, by slot.
std::vector<TrueResidual> replace_residual(const CgFields& fields, const FieldSpan& c,
                                           const FieldSpan& ay, const CgSlot* slots);

}  // namespace plaqos::detail
