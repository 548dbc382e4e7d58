#include <plaqos/core/detail/product_sum.hpp>
#include <plaqos/fields/detail/gauge_means.hpp>
#include <plaqos/fields/halo.hpp>
#include <plaqos/fields/site_sums.hpp>

namespace plaqos {
namespace detail {
namespace {

using Matrix = ColourMatrix<double>;

/// Cuts a site's term into three multiples of fixed powers of two. Sums of those have no rounding,
/// so a mean is the same to the last bit on every rank grid, and so is a file that states it.
PLAQOS_INLINE std::array<double, 3> exactly_summable(double term) {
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

template <class Real>
PLAQOS_INLINE Matrix as_stored(Matrix m) {
  if constexpr (std::same_as<Real, float>) {
    PLAQOS_UNROLL
    for (int k = 0; k < 9; ++k) {
      Complex<double>& z = m[k / 3][k % 3];
      z = {rounded_to_float(z.re), rounded_to_float(z.im)};
    }
  }
  return m;
}

template <class Terms>
double mean_over_sites(const Lattice& lattice, const char* label, const Terms& terms) {
  const std::array<double, 3> sums = sum_sites<Versions::one>(lattice, label, terms);
  return (sums[0] + (sums[1] + sums[2])) / static_cast<double>(lattice.volume());
}

/// Re tr a b (c d)†, a row at a time, which a CPU keeps in vector registers.
PLAQOS_INLINE double overlap_of_paths(const Matrix& a, const Matrix& b, const Matrix& c,
                                      const Matrix& d) {
  const auto times = [](const ColourVector<double>& row, const Matrix& m) {
    ProductSum<double> product;
    product.add({{m.column(0), m.column(1), m.column(2)}}, row);
    return product.total();
  };
  double sum = 0;
  PLAQOS_UNROLL_ON_CPU_TOO
  for (int i = 0; i < 3; ++i) sum += real(dot(times(a[i], b), times(c[i], d)));
  return sum;
}

/// Of the planes in the first `directions`, with the links as if they had been stored as Real.
template <class Real>
struct PlaquetteTerms {
  LinkHalo links;
  int directions;

  PLAQOS_INLINE Matrix u(const Site& x, int mu) const { return as_stored<Real>(links(x, mu)); }

  PLAQOS_INLINE std::array<double, 3> operator()(const Site& x) const {
    double sum = 0;
    for (int mu = 1; mu < directions; ++mu) {
      for (int nu = 0; nu < mu; ++nu) {
        sum += overlap_of_paths(u(x, mu), u(x.step(mu), nu), u(x, nu), u(x.step(nu), mu));
      }
    }
    return exactly_summable(sum);
  }
};

template <class Real>
struct LinkTraceTerms {
  Matrices<double> u;

  PLAQOS_INLINE std::array<double, 3> operator()(const Site& x) const {
    double sum = 0;
    for (int mu = 0; mu < 4; ++mu) sum += real(trace(as_stored<Real>(u(x, mu))));
    return exactly_summable(sum);
  }
};

double mean_of_planes(const MatrixField& links, Precision precision, int directions) {
  const int planes = directions * (directions - 1) / 2;
  return with_real(precision, [&]<class Real>() {
    const PlaquetteTerms<Real> terms{MatrixHalo(links), directions};
    return mean_over_sites(links.lattice(), "plaqos::plaquette", terms) / (3 * planes);
  });
}

}  // namespace

double mean_plaquette(const MatrixField& links, Precision precision) {
  return mean_of_planes(links, precision, 4);
}

double mean_link_trace(const MatrixField& links, Precision precision) {
  return with_real(precision, [&]<class Real>() {
    return mean_over_sites(links.lattice(), "plaqos::link_trace", LinkTraceTerms<Real>{links}) / 12;
  });
}

}  // namespace detail

double plaquette(const GaugeField& gauge) {
  return mean_plaquette(gauge.links(), Precision::float64);
}

double spatial_plaquette(const GaugeField& gauge) {
  return detail::mean_of_planes(gauge.links(), Precision::float64, 3);
}

double link_trace(const GaugeField& gauge) {
  return mean_link_trace(gauge.links(), Precision::float64);
}

}  // namespace plaqos
