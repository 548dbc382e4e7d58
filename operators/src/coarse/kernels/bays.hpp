#pragma once

#include <numeric>

#include "transfer_access.hpp"

// How a batch of sources passes between a fine field and P. A block's sites lie in runs too short
// for a GPU's memory, so a team takes several blocks that follow each other in x, whose runs
// adjoin. It sorts their numbers in its scratch, where each warp has a *bay* for one block.

namespace plaqos::detail {

template <int Columns>
using BayProduct = TileProduct<Columns, 2>;

inline constexpr int bay_rows = BayProduct<batch_sources>::rows;
inline constexpr int team_bays = team_parts(8);

/// Some rows of one aggregate, for each source.
class Bay {
 public:
  /// An even row and the next.
  PLAQOS_INLINE TwoNumbers& pair(int row, int source) {
    return pairs_[row / 2 * batch_sources + source];
  }
  PLAQOS_INLINE Single& operator()(int row, int source) {
    TwoNumbers& both = pair(row, source);
    return row % 2 == 0 ? both.first : both.second;
  }

 private:
  // One more moves the next bay to other banks.
  std::array<TwoNumbers, bay_rows / 2 * batch_sources + 1> pairs_;
};

/// Deals the aggregates to *groups*, and the rows of a group to the bays of a team.
struct BayOrder {
  int blocks;  ///< of a group; a power of two
  int groups;

  /// Only a tiled field has runs to join.
  BayOrder(const TransferAccess& p, const LevelNumbers& fine)
      : blocks(fine.step > 1 ? std::gcd(team_bays, p.aggregates / 2) : 1),
        groups(p.aggregates / blocks) {}

  /// Of each aggregate, that the bays hold together.
  PLAQOS_INLINE int rows() const { return team_bays / blocks * bay_rows; }
  PLAQOS_INLINE int first_row(int bay) const { return bay / blocks * bay_rows; }
  PLAQOS_INLINE int aggregate(const TransferAccess& p, int group, int bay) const {
    const int block = group / 2 * blocks + bay % blocks, chirality = group % 2;
    return p.aggregate_at(2 * block + chirality);
  }
};

template <class Kernel>
void launch_bay_teams(const Queue& queue, const char* label, int teams, const Kernel& kernel) {
  constexpr int threads = team_bays * bay_rows;
  launch_teams<threads, 2>(queue, label, {teams, threads, sizeof(typename Kernel::Scratch)},
                           kernel);
}

/// Calls `work(bay, row)` for all rows of all bays, in an order that joins the runs.
template <class Work>
PLAQOS_INLINE void for_each_bay_row(const Team& team, const Work& work) {
  for_each_item(team, team_bays * bay_rows,
                [&](unsigned item) { work(item % team_bays, item / team_bays); });
}

}  // namespace plaqos::detail
