#pragma once

#include "cg_updates.hpp"

// Steps of CG whose global sum travels during a hop, for A = B†B + a number.
//
// The operator is applied to a *guess* at the direction, g = r + beta p with the last step's beta.
// All sums are then known after B g, and cross the network during B†. They give the small multiple
// of p that makes g conjugate to it, and the same multiple of A p mends the image. Since that
// multiple is small, rounding errors die away in this recurrence; in the usual pipelined CG they
// pile up, and 16 bits fail.

namespace plaqos::detail {

/// By slot. The guess and its image under B†B are in the iteration's precision, and the others in
/// that of its arithmetic.
struct OverlappedFields {
  FieldSpan step, r, guess, image;
  FieldSpan p, ap;  ///< of the last step
};

/// A whole iteration, which leaves no step owed. The residual that it records is the one before it.
void take_overlapped_step(const LinearOperator& a, const OverlappedFields& fields,
                          const Iteration<CgSlot>& iteration);

}  // namespace plaqos::detail
