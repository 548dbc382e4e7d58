#pragma once

#include <plaqos/core/detail/teams.hpp>

namespace plaqos::detail {

template <int Size, class Kernel>
struct ThreadsInTeams {
  Kernel kernel;
  int threads;

  PLAQOS_INLINE void operator()(const Team& team) const {
    const int thread = team.league_rank() * Size + team.team_rank();
    if (thread < threads) kernel(thread);
  }
};

/// As `launch`, but on a GPU a block has exactly `Size` threads, where Kokkos would choose 128.
template <int Size, int Teams, class Kernel>
void launch_in_teams(const Queue& queue, const char* label, int threads, const Kernel& kernel) {
  if constexpr (team_threads(Size) == 1) {
    launch(queue, label, threads, kernel);
  } else {
    const Kokkos::TeamPolicy<Space, Kokkos::LaunchBounds<Size, Teams>> policy(
        queue.state().space, (threads + Size - 1) / Size, Size);
    Kokkos::parallel_for(label, light_weight(policy),
                         ThreadsInTeams<Size, Kernel>{kernel, threads});
  }
}

}  // namespace plaqos::detail
