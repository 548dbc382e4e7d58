#pragma once

#include <plaqos/fields/detail/site_threads.hpp>

// Loops over the lattice. They are collective, and queued on the lattice's instance. On a GPU,
// registers are limited so that `Blocks` blocks of 128 threads fit a multiprocessor.

namespace plaqos {

namespace detail {

template <Split S, class Kernel>
struct EachSite {
  Geometry geometry;
  Kernel kernel;
  Rows rows;
  SlabOrder order = loop_order(geometry);

  PLAQOS_INLINE void operator()(int place) const {
    const Site x(geometry, order(place), S);
    if (S == Split::no || rows.hold(x.local())) kernel(x);
  }
};

template <Split S, class Kernel>
struct EachSiteOfParity {
  Geometry geometry;
  Kernel kernel;
  int parity;

  PLAQOS_INLINE void operator()(int index) const {
    kernel(Site(geometry, geometry.coordinates(parity, index), S));
  }
};

}  // namespace detail

/// Runs `kernel(x)` on every site.
template <unsigned Blocks = 1, Versions V = Versions::by_grid, std::invocable<Site> Kernel>
void for_each_site(const Lattice& lattice, const char* label, const Kernel& kernel) {
  const detail::Geometry& geometry = lattice.state().geometry;
  detail::start_kernel_by_rows<V>(
      lattice, label, kernel, [&]<detail::Split S>(const detail::Rows& rows) {
        detail::launch<128, Blocks>(lattice.queue(), label, geometry.volume,
                                    detail::EachSite<S, Kernel>{geometry, kernel, rows});
      });
}

/// The same on the sites of one parity. `Sites::all` runs the even ones, and then the odd ones.
template <unsigned Blocks = 1, Versions V = Versions::by_grid, std::invocable<Site> Kernel>
void for_each_site(const Lattice& lattice, Sites sites, const char* label, const Kernel& kernel) {
  const detail::Geometry& geometry = lattice.state().geometry;
  detail::start_kernel<V>(lattice, label, kernel, [&]<detail::Split S>() {
    for (const int parity : {0, 1}) {
      if (sites != Sites::all && parity != detail::parity_of(sites)) continue;
      detail::launch<128, Blocks>(lattice.queue(), label, geometry.half_volume(),
                                  detail::EachSiteOfParity<S, Kernel>{geometry, kernel, parity});
    }
  });
}

/// Runs `kernel(x, part)` on every site, with a thread for each part below `Parts`.
template <int Parts, unsigned Blocks = 1, Versions V = Versions::by_grid,
          std::invocable<Site, int> Kernel>
requires(Parts >= 1 && Parts < 32)  // so that threads are counted in 32 bits
    void for_each_part(const Lattice& lattice, const char* label, const Kernel& kernel) {
  const detail::Geometry& geometry = lattice.state().geometry;
  detail::start_kernel_by_rows<V>(
      lattice, label, kernel, [&]<detail::Split S>(const detail::Rows& rows) {
        using Threads = detail::EachPart<Parts, S, Kernel>;
        detail::launch<128, Blocks>(lattice.queue(), label, Threads::threads(geometry),
                                    Threads{geometry, kernel, rows});
      });
}

/// Runs `kernel(x, mu)` on every link.
template <unsigned Blocks = 3, Versions V = Versions::by_grid, std::invocable<Site, int> Kernel>
void for_each_link(const Lattice& lattice, const char* label, const Kernel& kernel) {
  for_each_part<4, Blocks, V>(lattice, label, kernel);
}

}  // namespace plaqos
