#include <plaqos/comm/detail/rank_grid.hpp>
#include <plaqos/core/detail/geometry.hpp>
#include <plaqos/core/detail/require.hpp>

namespace plaqos::detail {
namespace {

/// Why the grid cannot be used; empty if it can.
std::string objection(const Coordinates& extents, int ranks, const Coordinates& grid) {
  for (int mu = 0; mu < 4; ++mu) {
    if (grid[mu] < 1 || extents[mu] % grid[mu] != 0) {
      return text(grid[mu], " does not divide the ", direction_name(mu), " extent");
    }
  }
  if (volume_of(grid) != ranks) return text("it has ", volume_of(grid), " ranks, the job ", ranks);
  if (extents[0] / grid[0] % 2 != 0) return "it leaves an odd local x extent";
  return {};
}

/// Ties go to the grid that cuts the slowest directions, whose faces are contiguous in memory.
std::optional<Coordinates> least_surface(const Coordinates& extents, int ranks) {
  std::optional<Coordinates> best;
  std::int64_t best_surface = 0;
  const auto cuts = [&](int mu, int count, int left) {
    return left % count == 0 && (mu == 0 ? extents[0] / 2 : extents[mu]) % count == 0;
  };
  for (int x = 1; x <= ranks; ++x) {
    if (!cuts(0, x, ranks)) continue;
    for (int y = 1; y <= ranks / x; ++y) {
      if (!cuts(1, y, ranks / x)) continue;
      for (int z = 1; z <= ranks / x / y; ++z) {
        if (!cuts(2, z, ranks / x / y) || extents[3] % (ranks / x / y / z) != 0) continue;
        const Coordinates grid{x, y, z, ranks / x / y / z};
        std::int64_t surface = 0;
        for (int mu = 0; mu < 4; ++mu) {
          if (grid[mu] > 1) surface += volume_of(extents) / extents[mu] * grid[mu];
        }
        if (!best || surface < best_surface) {
          best = grid;
          best_surface = surface;
        }
      }
    }
  }
  return best;
}

std::string suggestion(const Coordinates& extents, int ranks) {
  int usable = ranks;
  while (!least_surface(extents, usable)) --usable;
  const std::string grid = comma_list(*least_surface(extents, usable));
  if (usable == ranks) return "the grid " + grid + " works";
  return text("the grid ", grid, " works, on ", usable, usable == 1 ? " rank" : " ranks");
}

}  // namespace

void check_extents(const Coordinates& extents) {
  for (int mu = 0; mu < 4; ++mu) {
    const auto refuse = [&](const std::string& reason) {
      fail("lattice ", comma_list(extents), ": the ", direction_name(mu), " extent ", reason);
    };
    if (extents[mu] < 2 || extents[mu] > most_sites_per_direction) {
      refuse(text("must be between 2 and ", most_sites_per_direction));
    }
    if (extents[mu] % 2 != 0) refuse("is odd, and even-odd ordering needs even extents");
  }
}

Coordinates choose_grid(const Coordinates& extents, int ranks,
                        const std::optional<Coordinates>& wanted) {
  if (wanted) {
    const std::string reason = objection(extents, ranks, *wanted);
    if (reason.empty()) return *wanted;
    fail("the grid ", comma_list(*wanted), " does not fit the lattice ", comma_list(extents), ": ",
         reason, "; ", suggestion(extents, ranks));
  }
  if (const auto best = least_surface(extents, ranks)) return *best;
  fail("no grid of ", ranks, " ranks fits the lattice ", comma_list(extents), "; ",
       suggestion(extents, ranks));
}

Coordinates grid_position(const Coordinates& grid, int rank) {
  Coordinates position{};
  for (int mu = 0; mu < 4; ++mu) {
    position[mu] = rank % grid[mu];
    rank /= grid[mu];
  }
  return position;
}

int rank_at(const Coordinates& grid, const Coordinates& position) {
  int rank = 0;
  for (int mu = 3; mu >= 0; --mu) {
    rank = rank * grid[mu] + (position[mu] % grid[mu] + grid[mu]) % grid[mu];
  }
  return rank;
}

}  // namespace plaqos::detail
