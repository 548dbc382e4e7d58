#include <algorithm>
#include <map>
#include <numeric>
#include <plaqos/comm/detail/rank_grid.hpp>
#include <plaqos/core/detail/geometry.hpp>
#include <plaqos/core/detail/require.hpp>

#include "ranks.hpp"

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

Coordinates divided(const Coordinates& a, const Coordinates& b) {
  return {a[0] / b[0], a[1] / b[1], a[2] / b[2], a[3] / b[3]};
}

/// Every way to cut a box into `parts`. Those that cut the slowest directions come first: their
/// faces are contiguous in memory, and a stencil can work while they travel.
std::vector<Coordinates> cuts_of(const Coordinates& extents, int parts) {
  std::vector<Coordinates> all;
  const auto cuts = [&](int mu, int count, int left) {
    return left % count == 0 && (mu == 0 ? extents[0] / 2 : extents[mu]) % count == 0;
  };
  for (int x = 1; x <= parts; ++x) {
    if (!cuts(0, x, parts)) continue;
    for (int y = 1; y <= parts / x; ++y) {
      if (!cuts(1, y, parts / x)) continue;
      for (int z = 1; z <= parts / x / y; ++z) {
        const int t = parts / x / y / z;
        if (cuts(2, z, parts / x / y) && extents[3] % t == 0) all.push_back({x, y, z, t});
      }
    }
  }
  return all;
}

std::int64_t surface(const Coordinates& extents, const Coordinates& grid) {
  std::int64_t sites = 0;
  for (int mu = 0; mu < 4; ++mu) {
    if (grid[mu] > 1) sites += volume_of(extents) / extents[mu] * grid[mu];
  }
  return sites;
}

struct Blocks {
  Coordinates grid;
  Coordinates block;  ///< the ranks of it that share a node
};

std::optional<Blocks> least_surface(const Coordinates& extents, int ranks, int ranks_in_block) {
  std::optional<Blocks> best;
  std::pair<std::int64_t, std::int64_t> least;
  for (const Coordinates& nodes : cuts_of(extents, ranks / ranks_in_block)) {
    for (const Coordinates& block : cuts_of(divided(extents, nodes), ranks_in_block)) {
      Coordinates grid{};
      for (int mu = 0; mu < 4; ++mu) grid[mu] = nodes[mu] * block[mu];
      const std::pair cost(surface(extents, nodes), surface(extents, grid));
      if (best && cost >= least) continue;
      best = {grid, block};
      least = cost;
    }
  }
  return best;
}

std::string suggestion(const Coordinates& extents, int ranks) {
  int usable = ranks;
  while (cuts_of(extents, usable).empty()) --usable;
  const std::string grid = comma_list(least_surface(extents, usable, 1).value().grid);
  if (usable == ranks) return "the grid " + grid + " works";
  return text("the grid ", grid, " works, on ", usable, usable == 1 ? " rank" : " ranks");
}

/// Where nodes have unequal numbers of ranks, some hold several blocks.
int ranks_in_block(const std::vector<int>& nodes) {
  std::map<int, int> counts;
  for (const int node : nodes) ++counts[node];
  int common = 0;
  for (const auto& [node, count] : counts) common = std::gcd(common, count);
  return common;
}

Coordinates position_in(const Coordinates& grid, int number) {
  Coordinates position{};
  for (int mu = 0; mu < 4; ++mu) {
    position[mu] = number % grid[mu];
    number /= grid[mu];
  }
  return position;
}

int number_in(const Coordinates& grid, const Coordinates& position) {
  int number = 0;
  for (int mu = 3; mu >= 0; --mu) {
    number = number * grid[mu] + (position[mu] % grid[mu] + grid[mu]) % grid[mu];
  }
  return number;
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

RankGrid::RankGrid(const Coordinates& extents, const std::vector<int>& nodes,
                   const std::optional<Coordinates>& wanted)
    : ranks_(nodes.size()) {
  const int ranks = static_cast<int>(nodes.size());
  std::iota(ranks_.begin(), ranks_.end(), 0);
  if (wanted) {
    shape_ = *wanted;
    const std::string reason = objection(extents, ranks, shape_);
    if (reason.empty()) return;
    fail("the grid ", comma_list(shape_), " does not fit the lattice ", comma_list(extents), ": ",
         reason, "; ", suggestion(extents, ranks));
  }
  const int together = ranks_in_block(nodes);
  const std::optional<Blocks> best = least_surface(extents, ranks, together);
  if (!best) {
    fail("no grid of ", ranks, " ranks fits the lattice ", comma_list(extents), "; ",
         suggestion(extents, ranks));
  }
  shape_ = best->grid;
  const std::vector<int> by_node = ranks_by_node(nodes);
  for (int k = 0; k < ranks; ++k) {
    const Coordinates outer = position_in(divided(shape_, best->block), k / together);
    Coordinates position = position_in(best->block, k % together);
    for (int mu = 0; mu < 4; ++mu) position[mu] += outer[mu] * best->block[mu];
    ranks_[number_in(shape_, position)] = by_node[k];
  }
}

Coordinates RankGrid::position(int rank) const {
  return position_in(shape_, static_cast<int>(std::ranges::find(ranks_, rank) - ranks_.begin()));
}

int RankGrid::rank_at(const Coordinates& position) const {
  return ranks_[number_in(shape_, position)];
}

}  // namespace plaqos::detail
