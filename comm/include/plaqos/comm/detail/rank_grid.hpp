#pragma once

#include <cstdint>
#include <optional>
#include <plaqos/core/types.hpp>
#include <vector>

namespace plaqos::detail {

/// With these, global site numbers fit 64 bits and a kernel's indices fit 32.
inline constexpr int most_sites_per_direction = 1 << 14;
inline constexpr std::int64_t most_sites_per_rank = std::int64_t{1} << 26;

/// Throws unless every extent is even and within the limit.
void check_extents(const Coordinates& extents);

/// Which rank holds which box of a lattice.
class RankGrid {
 public:
  RankGrid() = default;
  /// Ranks fill a `wanted` grid in their own order, with x fastest. Without one, each node gets a
  /// block of the grid, chosen for the least surface between nodes, and then inside them. Ranks on
  /// one node have the same entry in `nodes`. Throws if no grid can be used, naming one that can.
  RankGrid(const Coordinates& extents, const std::vector<int>& nodes,
           const std::optional<Coordinates>& wanted);

  const Coordinates& shape() const { return shape_; }
  Coordinates position(int rank) const;
  bool operator==(const RankGrid& other) const = default;
  /// Positions wrap around.
  int rank_at(const Coordinates& position) const;

 private:
  Coordinates shape_{};
  std::vector<int> ranks_;  ///< by position, with x fastest
};

}  // namespace plaqos::detail
