#include "ghost_map.hpp"

#include <algorithm>
#include <plaqos/core/detail/require.hpp>

namespace plaqos::detail {
namespace {

Geometry box_of(const Coordinates& extent) { return {extent, extent, {}, {}}; }

Coordinates moved(Coordinates x, int sign, const Coordinates& by) {
  for (int mu = 0; mu < 4; ++mu) x[mu] += sign * by[mu];
  return x;
}

}  // namespace

GhostMap::GhostMap(const LatticeState& lattice, int x_depth, int y_depth, int z_depth,
                   int t_depth) {
  constexpr int most_blocks = 32000;  // MPI promises 32,767 tags
  const Coordinates depth{x_depth, y_depth, z_depth, t_depth};
  const Geometry& local = lattice.geometry;
  Coordinates ranks_away{};
  for (int mu = 0; mu < 4; ++mu) {
    ranks_away[mu] = (depth[mu] + local.extent[mu] - 1) / local.extent[mu];
  }
  const Coordinates box_extent = moved(local.extent, 2, depth);
  const Coordinates rank_extent = moved({1, 1, 1, 1}, 2, ranks_away);
  require(volume_of(box_extent) <= 4 * most_sites_per_rank && volume_of(rank_extent) <= most_blocks,
          "a halo of depth ", comma_list(depth), " is too large around ", comma_list(local.extent),
          " sites: give a depth only to the directions that need one");
  box = box_of(box_extent);
  first_site = box.lexicographic(depth);

  const Geometry ranks = box_of(rank_extent);
  std::vector<Coordinates> others;
  for (int number = 0; number < ranks.volume; ++number) {
    const Coordinates away = moved(ranks.coordinates(number), -1, ranks_away);
    if (away != Coordinates{}) others.push_back(away);
  }
  std::ranges::stable_partition(others, [](const Coordinates& away) {
    return away == Coordinates{away[0], 0, 0, 0};
  });
  x_blocks = 2 * ranks_away[0];

  std::vector<int> ghost_numbers(box.volume, -1), sent;
  for (const Coordinates& away : others) {
    // That rank's first site in our coordinates, and the part of its box that is in our halo.
    Coordinates corner{}, first{}, extent{};
    for (int mu = 0; mu < 4; ++mu) {
      corner[mu] = away[mu] * local.extent[mu];
      first[mu] = std::max(corner[mu], -depth[mu]);
      extent[mu] = local.extent[mu] + std::min(corner[mu], depth[mu]) - first[mu];
    }
    const Geometry part = box_of(extent);
    blocks.push_back({static_cast<int>(sent.size()), static_cast<int>(padded(part.volume)),
                      lattice.neighbour(moved({}, -1, away)), lattice.neighbour(away)});
    for (int i = 0; i < part.volume; ++i) {
      const Coordinates x = moved(first, 1, part.coordinates(i));
      ghost_numbers[first_site + box.lexicographic(x)] = static_cast<int>(sent.size());
      sent.push_back(local.lexicographic(moved(x, -1, corner)));
    }
    sent.resize(ghosts(), -1);
  }
  numbers = upload(lattice, "numbers of ghosts", ghost_numbers);
  sent_sites = upload(lattice, "sites of ghosts", sent);
}

}  // namespace plaqos::detail
