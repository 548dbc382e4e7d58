#pragma once

#include <optional>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/launch.hpp>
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
  Rows rows{};
  SlabOrder order = loop_order(geometry);

  static int threads(const Geometry& geometry) {
    return static_cast<int>(padded(geometry.volume)) * Parts;
  }

  PLAQOS_INLINE auto operator()(int thread) const {
    const int tile = thread / tile_width;
    const int place = tile / Parts * tile_width + thread % tile_width;
    using Result = std::invoke_result_t<const Kernel&, Site, int>;
    if (place >= geometry.volume) return Result();
    const Site x(geometry, order(place), S);
    return S == Split::no || rows.hold(x.local()) ? kernel(x, tile % Parts) : Result();
  }
};

/// The same with the parts known at run time, for the sites `order(0)` to `order(sites - 1)`.
template <Split S, class Order, class Kernel>
struct EachPartInOrder {
  Geometry geometry;
  Kernel kernel;
  Rows rows;
  Order order;
  int sites;
  Divisor parts;

  PLAQOS_INLINE void operator()(unsigned thread) const {
    unsigned tile = thread / tile_width;
    const auto part = static_cast<int>(parts.divide(tile));
    const auto place = static_cast<int>(tile * tile_width + thread % tile_width);
    if (place >= sites) return;
    const Site x(geometry, order(place), S);
    if (S == Split::no || rows.hold(x.local())) kernel(x, part);
  }
};

template <Versions V, class Start>
void with_split(const Lattice& lattice, const Start& start) {
  // A branch between two loads matters only where the sites of a tile load together.
  if constexpr (V == Versions::by_grid && tile_width > 1) {
    if (!lattice.state().geometry.any_halo()) return start.template operator()<Split::no>();
  }
  start.template operator()<Split::maybe>();
}

/// Fetches the halos that are due for `kernel`, and then calls `start.template
/// operator()<Split>()`.
template <Versions V, class Kernel, class Start>
void start_kernel(const Lattice& lattice, const char* label, const Kernel& kernel,
                  const Start& start) {
  std::optional<Kernel> copy;
  BoxGhosts::fetch_for_kernel(lattice, label, [&] { copy.emplace(kernel); });
  with_split<V>(lattice, start);
}

/// The same for a kernel that can take some `rows` at a time, which `start` gets as its argument.
template <Versions V, class Kernel, class Start>
void start_kernel_by_rows(const Lattice& lattice, const char* label, const Kernel& kernel,
                          const Start& start) {
  std::optional<Kernel> copy;
  const auto loop = [&](const Rows& rows) {
    with_split<V>(lattice, [&]<Split S>() { start.template operator()<S>(rows); });
  };
  BoxGhosts::fetch_for_kernel(
      lattice, label, [&] { copy.emplace(kernel); }, loop);
}

/// As `for_each_part`, on the first `sites` of an order of one's own.
template <unsigned Blocks, Versions V, class Order, class Kernel>
void for_each_part_in_order(const Lattice& lattice, const char* label, const Order& order,
                            int sites, int parts, const Kernel& kernel) {
  start_kernel_by_rows<V>(lattice, label, kernel, [&]<Split S>(const Rows& rows) {
    launch<128, Blocks>(lattice.queue(), label, static_cast<int>(padded(sites)) * parts,
                        EachPartInOrder<S, Order, Kernel>{lattice.state().geometry, kernel, rows,
                                                          order, sites, Divisor(parts)});
  });
}

}  // namespace detail
}  // namespace plaqos
