#pragma once

#include <optional>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/slab_order.hpp>
#include <plaqos/core/detail/tiles.hpp>
#include <plaqos/core/site.hpp>
#include <plaqos/fields/detail/box_ghosts.hpp>

// What loops and sums over sites share: which thread takes which site, and what precedes a launch.

namespace plaqos {

/// How often a kernel is compiled for a GPU.
enum class Versions {
  by_grid,  ///< a second time for lattices without halos, where a read then needs no test for
            ///< ghosts
  one       ///< once, which ensures that it rounds alike on every rank grid
};

namespace detail {

/// Ten matrices at each site of three slices of a slab fit a GPU's cache.
inline SlabOrder loop_order(const Geometry& geometry) {
  constexpr std::size_t slice_sites = 8192;
  return {geometry, geometry.stride[2], slice_sites, 3};
}

/// Calls `kernel(x, part)`. The parts of a tile of sites follow each other, because they read the
/// same neighbours. Threads past the last site give a zero.
template <int Parts, Split S, class Kernel>
struct EachPart {
  Geometry geometry;
  Kernel kernel;
  SlabOrder order = loop_order(geometry);

  static int threads(const Geometry& geometry) {
    return static_cast<int>(padded(geometry.volume)) * Parts;
  }

  PLAQOS_INLINE auto operator()(int thread) const {
    const int tile = thread / tile_width;
    const int place = tile / Parts * tile_width + thread % tile_width;
    using Result = std::invoke_result_t<const Kernel&, Site, int>;
    return place < geometry.volume ? kernel(Site(geometry, order(place), S), tile % Parts)
                                   : Result();
  }
};

/// Fetches the halos that `kernel` captures, and then calls `start.template operator()<Split>()`.
template <Versions V, class Kernel, class Start>
void start_kernel(const Lattice& lattice, const char* label, const Kernel& kernel,
                  const Start& start) {
  std::optional<Kernel> copy;
  BoxGhosts::fetch_for_kernel(lattice, label, [&] { copy.emplace(kernel); });
  // A branch between two loads matters only where the sites of a tile load together.
  if constexpr (V == Versions::by_grid && tile_width > 1) {
    if (!lattice.state().geometry.any_halo()) return start.template operator()<Split::no>();
  }
  start.template operator()<Split::maybe>();
}

}  // namespace detail
}  // namespace plaqos
