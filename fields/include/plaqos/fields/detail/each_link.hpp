#pragma once

#include <plaqos/comm/detail/reduce.hpp>
#include <plaqos/fields/detail/matrix_access.hpp>

namespace plaqos::detail {

/// A thread's site, and which of the site's `Parts` results it makes. The parts of a tile of sites
/// follow each other, because they read the same links.
template <int Parts>
struct SitePart {
  int lexicographic, part;

  static int threads(const HaloBox& box) {
    return static_cast<int>(padded(box.geometry.volume)) * Parts;
  }
  PLAQOS_INLINE static SitePart of(int thread) {
    const int tile = thread / tile_width;
    return {tile / Parts * tile_width + thread % tile_width, tile % Parts};
  }
};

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

template <class Terms>
struct TermsOfEachLink {
  HaloBox box;
  Terms terms;

  PLAQOS_INLINE auto operator()(int /*segment*/, int link) const {
    return terms(box, link % box.geometry.volume, link / box.geometry.volume);
  }
};

/// Combines the N doubles of `terms(box, lexicographic, mu)` over the links of all ranks.
template <Combine How, int N, class Terms>
std::array<double, N> reduce_links(const char* label, const Lattice& lattice, const Terms& terms) {
  const HaloBox box(lattice.state().geometry);
  return reduce<How, N>(lattice.state(), label, 4 * box.geometry.volume,
                        TermsOfEachLink<Terms>{box, terms});
}

}  // namespace plaqos::detail
