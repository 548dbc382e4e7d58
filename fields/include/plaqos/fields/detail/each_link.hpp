#pragma once

#include <plaqos/core/detail/launch.hpp>
#include <plaqos/fields/detail/staples.hpp>

namespace plaqos::detail {

template <class Update>
struct UpdateEachLink {
  HaloBox box;
  Update update;

  PLAQOS_INLINE void operator()(int thread) const {
    const auto [x, mu] = SitePart<4>::of(thread);
    if (x < box.geometry.volume) update(box, x, mu);
  }
};

/// Runs `update(box, lexicographic, mu)` on every local link.
template <class Update>
void for_each_link(const char* label, const Lattice& lattice, const Update& update) {
  const HaloBox box(lattice.state().geometry);
  launch<128, 3>(lattice.queue(), label, SitePart<4>::threads(box),
                 UpdateEachLink<Update>{box, update});
}

}  // namespace plaqos::detail
