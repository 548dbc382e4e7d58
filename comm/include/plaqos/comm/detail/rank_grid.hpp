#pragma once

#include <cstdint>
#include <optional>
#include <plaqos/core/types.hpp>

namespace plaqos::detail {

/// With these, global site numbers fit 64 bits and a kernel's indices fit 32.
inline constexpr int most_sites_per_direction = 1 << 14;
inline constexpr std::int64_t most_sites_per_rank = std::int64_t{1} << 26;

/// Throws unless every extent is even and within the limit.
void check_extents(const Coordinates& extents);

/// `wanted` if given, else the grid with the least surface. Throws if it cannot be used, naming a
/// grid that can.
Coordinates choose_grid(const Coordinates& extents, int ranks,
                        const std::optional<Coordinates>& wanted);

/// Ranks fill the grid with x fastest. Positions wrap around.
Coordinates grid_position(const Coordinates& grid, int rank);
int rank_at(const Coordinates& grid, const Coordinates& position);

}  // namespace plaqos::detail
