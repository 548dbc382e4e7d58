#pragma once

#include <functional>
#include <plaqos/fields/gauge_field.hpp>

namespace plaqos {

struct HeatBathOptions {
  /// Of the Wilson action, beta times the sum over plaquettes of 1 - Re tr U_p / 3. From 0 to 1e6.
  double beta = 6.0;
  std::uint64_t seed = 1;
  /// Each is one heat-bath update of every link, then `over_relaxations` updates that keep the
  /// action.
  int sweeps = 1;
  int over_relaxations = 4;
  /// A sweep's number selects its random numbers. If absent, the chain goes on with fresh ones: a
  /// field and its copies count their sweeps, and links from elsewhere, such as a file, select
  /// numbers of their own. Giving a number twice with one seed spoils the distribution.
  std::optional<int> first_sweep{};
  /// Called on each rank after each sweep, with the sweeps that this call has done. It may measure
  /// the field.
  std::function<void(int sweeps)> progress{};
};

/// Moves SU(3) links along a Markov chain for the quenched Wilson action. On one back end, the
/// result is the same to the last bit on every rank grid. Throws if the links are not in SU(3).
void heat_bath(GaugeField& gauge, const HeatBathOptions& options = {});

}  // namespace plaqos
