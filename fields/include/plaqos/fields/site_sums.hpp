#pragma once

#include <plaqos/comm/detail/reduce.hpp>
#include <plaqos/fields/detail/site_threads.hpp>

// Sums over all ranks. They are collective and every rank gets the result, which on one rank grid
// has the same bits in every run.

namespace plaqos {

namespace detail {

template <class T>
inline constexpr bool made_of_doubles = std::same_as<T, double>;
template <SiteAlgebra T>
inline constexpr bool made_of_doubles<T> = std::same_as<typename T::RealPart, double>;
template <class T, std::size_t N>
inline constexpr bool made_of_doubles<std::array<T, N>> = N > 0 && made_of_doubles<T>;

template <class Kernel, class... Arguments>
using TermOf = std::remove_cvref_t<std::invoke_result_t<const Kernel&, Arguments...>>;

template <class T>
inline constexpr int doubles_in = static_cast<int>(sizeof(T)) / 8;

template <class T>
PLAQOS_INLINE auto as_doubles(const T& term) {
  return std::bit_cast<std::array<double, doubles_in<T>>>(term);
}

template <class T>
std::span<double> doubles_of(std::span<T> sums) {
  return {reinterpret_cast<double*>(sums.data()), doubles_in<T> * sums.size()};
}

template <Split S, class Kernel>
struct SiteTerms {
  Geometry geometry;
  Kernel kernel;
  int segment_sites;

  PLAQOS_INLINE auto operator()(int segment, int i) const {
    return as_doubles(kernel(Site(geometry, segment * segment_sites + i, S)));
  }
};

template <Split S, class Kernel>
struct LinkTerms {
  EachPart<4, S, Kernel> links;

  PLAQOS_INLINE auto operator()(int /*segment*/, int thread) const {
    return as_doubles(links(thread));
  }
};

/// Sums over this rank's sites, in as many equal runs as `sums` has room for.
template <Versions V, class Kernel>
void sum_local_sites(const Lattice& lattice, const char* label, const Kernel& kernel,
                     std::span<TermOf<Kernel, Site>> sums) {
  constexpr int doubles = doubles_in<TermOf<Kernel, Site>>;
  const Geometry& geometry = lattice.state().geometry;
  const int sites = geometry.volume / static_cast<int>(sums.size());
  start_kernel<V>(lattice, label, kernel, [&]<Split S>() {
    reduce_locally<Combine::sum, doubles>(lattice.state(), label, sites,
                                          SiteTerms<S, Kernel>{geometry, kernel, sites},
                                          doubles_of(sums));
  });
}

template <class T>
void add_over_ranks(const Lattice& lattice, std::vector<T>& sums) {
  lattice.state().comm.combine(Combine::sum, doubles_of(std::span(sums)));
}

/// Sums, or maxima of magnitudes, over the links of all ranks.
template <Combine How, Versions V = Versions::one, class Kernel>
TermOf<Kernel, Site, int> reduce_links(const Lattice& lattice, const char* label,
                                       const Kernel& kernel) {
  using Term = TermOf<Kernel, Site, int>;
  const Geometry& geometry = lattice.state().geometry;
  std::array<double, doubles_in<Term>> total{};
  start_kernel<V>(lattice, label, kernel, [&]<Split S>() {
    reduce<How, doubles_in<Term>>(lattice.state(), label, EachPart<4, S, Kernel>::threads(geometry),
                                  LinkTerms<S, Kernel>{{geometry, kernel}}, total);
  });
  return std::bit_cast<Term>(total);
}

}  // namespace detail

/// A double; a complex number, colour vector, colour matrix or spinor of doubles; or a `std::array`
/// of those. Each thread keeps one, so it has at most 64 doubles.
template <class T>
concept Summable = detail::made_of_doubles<T> && detail::doubles_in<T>
<= 64;

template <class Kernel, class... Arguments>
concept SumKernel = Summable<detail::TermOf<Kernel, Arguments...>>;

/// The sum of `kernel(x)` over the lattice.
template <Versions V = Versions::by_grid, SumKernel<Site> Kernel>
auto sum_sites(const Lattice& lattice, const char* label, const Kernel& kernel) {
  std::vector<detail::TermOf<Kernel, Site>> sum(1);
  detail::sum_local_sites<V>(lattice, label, kernel, sum);
  detail::add_over_ranks(lattice, sum);
  return sum[0];
}

/// The sum of `kernel(x)` over each time slice of the whole lattice.
template <Versions V = Versions::by_grid, SumKernel<Site> Kernel>
auto sum_time_slices(const Lattice& lattice, const char* label, const Kernel& kernel) {
  std::vector<detail::TermOf<Kernel, Site>> sums(lattice.extents()[3]);
  detail::sum_local_sites<V>(
      lattice, label, kernel,
      std::span(sums).subspan(lattice.origin()[3], lattice.local_extents()[3]));
  detail::add_over_ranks(lattice, sums);
  return sums;
}

/// The sum of `kernel(x, mu)` over all links.
template <Versions V = Versions::by_grid, SumKernel<Site, int> Kernel>
auto sum_links(const Lattice& lattice, const char* label, const Kernel& kernel) {
  return detail::reduce_links<detail::Combine::sum, V>(lattice, label, kernel);
}

}  // namespace plaqos
