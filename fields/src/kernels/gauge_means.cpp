#include <plaqos/core/detail/path_overlap.hpp>
#include <plaqos/fields/detail/gauge_means.hpp>
#include <plaqos/fields/halo.hpp>
#include <plaqos/fields/site_sums.hpp>

namespace plaqos {
namespace detail {
namespace {

using Matrix = ColourMatrix<double>;
using Parts = std::array<double, 3>;

/// Cuts a site's term into three multiples of fixed powers of two. Sums of those have no rounding,
/// so a mean is the same to the last bit on every rank grid, and so is a file that states it.
PLAQOS_INLINE Parts exactly_summable(double term) {
  const double high = std::rint(term * 0x1p12) * 0x1p-12;
  const double middle = std::rint((term - high) * 0x1p32) * 0x1p-32;
  return {high, middle, std::rint((term - high - middle) * 0x1p52) * 0x1p-52};
}

/// To the nearest float, on the bits: g++ 12's vectoriser drops a conversion there and back.
PLAQOS_INLINE double rounded_to_float(double number) {
  constexpr std::uint64_t lost = (std::uint64_t{1} << 29) - 1;
  const auto bits = std::bit_cast<std::uint64_t>(number);
  return std::bit_cast<double>((bits + lost / 2 + (bits >> 29 & 1)) & ~lost);
}

PLAQOS_INLINE Matrix rounded_to_float(Matrix m) {
  PLAQOS_UNROLL
  for (int k = 0; k < 9; ++k) {
    Complex<double>& z = m[k / 3][k % 3];
    z = {rounded_to_float(z.re), rounded_to_float(z.im)};
  }
  return m;
}

/// Of the planes in the first `directions`, of which one has none, and of all links. They count as
/// if they had been stored as Real.
template <class Real>
struct PlaquetteAndTrace {
  SiteValues values;  ///< for the site's own links, which need no test for ghosts
  LinkHalo halo;
  int directions;

  PLAQOS_INLINE static decltype(auto) read(const TiledValue<Matrix>& link) {
    if constexpr (std::same_as<Real, double>) {
      return link.view();
    } else {
      return rounded_to_float(link.load());
    }
  }

  PLAQOS_INLINE std::array<Parts, 2> operator()(const Site& x) const {
    const auto own = [&](int mu) { return values.at<Matrix>(x.number(), mu); };
    PathOverlap sum;
    PLAQOS_UNROLL_ON_CPU_TOO
    for (int mu = 1; mu < 4; ++mu) {
      if (mu == directions) break;
      PLAQOS_UNROLL_ON_CPU_TOO
      for (int nu = 0; nu < mu; ++nu) {
        sum.add(read(own(mu)), read(halo.at(x.step(mu), nu)), read(own(nu)),
                read(halo.at(x.step(nu), mu)));
      }
    }
    double traces = 0;
    for (int mu = 0; mu < 4; ++mu) traces += real(trace(read(own(mu))));
    return {exactly_summable(sum.total()), exactly_summable(traces)};
  }
};

GaugeMeans means_of(const MatrixField& links, Precision precision, int directions) {
  const Lattice& lattice = links.lattice();
  const auto [plaquettes, traces] = with_real(precision, [&]<class Real>() {
    const PlaquetteAndTrace<Real> terms{SiteValues(links),
                                        MatrixHalo(links, directions > 1 ? 1 : 0), directions};
    return sum_sites<Versions::one>(
        lattice, directions > 1 ? "plaqos::plaquette" : "plaqos::link_trace", terms);
  });
  const auto mean = [&](const Parts& sums) {
    return (sums[0] + (sums[1] + sums[2])) / static_cast<double>(lattice.volume());
  };
  const int planes = std::max(directions * (directions - 1) / 2, 1);
  return {mean(plaquettes) / (3 * planes), mean(traces) / 12};
}

}  // namespace

GaugeMeans gauge_means(const MatrixField& links, Precision precision) {
  return means_of(links, precision, 4);
}

}  // namespace detail

double plaquette(const GaugeField& gauge) {
  return gauge_means(gauge.links(), Precision::float64).plaquette;
}

double spatial_plaquette(const GaugeField& gauge) {
  return detail::means_of(gauge.links(), Precision::float64, 3).plaquette;
}

double link_trace(const GaugeField& gauge) {
  return detail::means_of(gauge.links(), Precision::float64, 1).link_trace;
}

}  // namespace plaqos
