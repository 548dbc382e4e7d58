#pragma once

#include <plaqos/operators/staggered/operators.hpp>

namespace plaqos {

/// The parts of an iteration of CG on one source, in seconds. Each is a median on the slowest rank,
/// with all ranks at work together. A hop covers one parity.
struct HopTimes {
  /// That in which `solve` iterates by default.
  Precision precision;
  /// What a rank sends in a hop.
  double halo_bytes = 0;
  double whole = 0;
  /// The hop's kernels on a rank's own sites, with copies in place of messages.
  double kernels = 0;
  /// The same with no halo at all.
  double plain = 0;
  /// The hop's messages alone.
  double messages = 0;
  /// An inner product and three updates, with no global sum.
  double algebra = 0;
  /// Every message that was timed came out right.
  bool is_intact = true;
};

HopTimes time_hop(const ImprovedStaggered& dirac);

}  // namespace plaqos
