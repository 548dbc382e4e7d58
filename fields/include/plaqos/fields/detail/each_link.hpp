#pragma once

#include <plaqos/comm/detail/reduce.hpp>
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
