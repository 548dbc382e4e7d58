#pragma once

#include <plaqos/comm/lattice.hpp>
#include <string>
#include <vector>

// Where the ranks of a lattice run, and how fast they talk.

namespace plaqos {

/// Local.
bool runs_on_gpu();

struct RankPlace {
  std::string host;
  /// The Kokkos back end and, for a GPU, its model.
  std::string device;
  /// The UUID of the GPU, as nvidia-smi spells it; empty on a CPU.
  std::string gpu;
  /// Of the rank's first site.
  Coordinates origin;
};

/// By rank.
std::vector<RankPlace> rank_places(const Lattice& lattice);

/// With all ranks sending to two others at once, through the transport of the halos.
struct LinkSpeed {
  double latency_seconds;
  /// What one rank sends, while it receives as much.
  double bytes_per_second;
};

/// Each is a median, on the slowest rank.
struct NetworkTimes {
  /// Empty if there are no two ranks of that kind.
  std::optional<LinkSpeed> inside_node{}, between_nodes{};
  /// Of a few numbers, as in an iteration of CG.
  double sum_seconds = 0;
  /// Every message and sum that was timed came out right.
  bool is_intact = true;
};

/// The bandwidth is that of halos of `halo_bytes`, or the nearest size from 1 to 16 MB.
NetworkTimes time_network(const Lattice& lattice, double halo_bytes);

namespace detail {

struct Message;

struct Timing {
  double seconds;
  bool is_intact;
};

/// The median of `seconds` on the slowest rank; intact if it is so on all.
Timing slowest_median(const LatticeState& lattice, std::vector<double> seconds, bool is_intact);

/// From the end of the pack until the messages have arrived. Their sizes are multiples of 8.
Timing time_messages(const LatticeState& lattice, std::span<const Message> messages, int rounds);

/// Returns once all ranks have come here, and their kernels have ended.
void start_together(const LatticeState& lattice);

}  // namespace detail
}  // namespace plaqos
