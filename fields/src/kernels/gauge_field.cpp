#include <plaqos/core/detail/site_random.hpp>
#include <plaqos/fields/detail/each_link.hpp>
#include <plaqos/fields/gauge_field.hpp>

#include <plaqos/fields/detail/gauge_means.hpp>
#include <plaqos/fields/detail/seed.hpp>
#include <plaqos/fields/detail/site_staging.hpp>

namespace plaqos {
namespace detail {
namespace {

using Matrix = ColourMatrix<double>;

struct SetUnitLink {
  Matrices<double> u;

  PLAQOS_INLINE void operator()(const HaloBox& box, int lexicographic, int mu) const {
    u.store(mu, box.site(lexicographic), Matrix::identity());
  }
};

struct SetRandomLink {
  Matrices<double> u;
  std::uint64_t seed;
  double roughness;

  PLAQOS_INLINE void operator()(const HaloBox& box, int lexicographic, int mu) const {
    const Coordinates x = box.geometry.coordinates(lexicographic);
    SiteRandom random(seed, RandomUse::gauge, box.geometry.global_lexicographic(x), mu);
    Matrix link = Matrix::identity();
    for (int row = 0; row < 2; ++row) link[row] = link[row] + roughness * random.gaussian_vector();
    u.store(mu, box.site(x), reunitarised(link));
  }
};

struct ReunitariseLink {
  Matrices<double> u;

  PLAQOS_INLINE void operator()(const HaloBox& box, int lexicographic, int mu) const {
    const int site = box.site(lexicographic);
    const Matrix link = u(mu, site);
    if (norm2(link) != 0) u.store(mu, site, reunitarised(link));
  }
};

/// Cuts a site's term into three multiples of fixed powers of two. Sums of those have no rounding,
/// so a mean is the same to the last bit on every rank grid, and so is a file that states it.
PLAQOS_INLINE std::array<double, 3> exactly_summable(double term) {
  const double high = std::rint(term * 0x1p12) * 0x1p-12;
  const double middle = std::rint((term - high) * 0x1p32) * 0x1p-32;
  return {high, middle, std::rint((term - high - middle) * 0x1p52) * 0x1p-52};
}

/// Reads links as if they had been stored as Real.
template <class Real>
struct RoundedLinks {
  Matrices<double> links;

  PLAQOS_INLINE Matrix operator()(int mu, int site) const {
    return cast<double>(cast<Real>(links(mu, site)));
  }
};

template <class Real>
struct PlaquetteTerms {
  HaloBox box;
  RoundedLinks<Real> u;

  PLAQOS_INLINE std::array<double, 3> operator()(int /*segment*/, int lexicographic) const {
    const int site = box.site(lexicographic);
    double sum = 0;
    for (int mu = 1; mu < 4; ++mu) {
      const int ahead = site + box.steps(lexicographic, mu).up;
      for (int nu = 0; nu < mu; ++nu) {
        const Matrix lower = u(mu, site) * u(nu, ahead);
        const Matrix upper = u(nu, site) * u(mu, site + box.steps(lexicographic, nu).up);
        sum += trace(lower * adjoint(upper)).re;
      }
    }
    return exactly_summable(sum);
  }
};

template <class Real>
struct LinkTraceTerms {
  HaloBox box;
  RoundedLinks<Real> u;

  PLAQOS_INLINE std::array<double, 3> operator()(int /*segment*/, int lexicographic) const {
    double sum = 0;
    for (int mu = 0; mu < 4; ++mu) sum += trace(u(mu, box.site(lexicographic))).re;
    return exactly_summable(sum);
  }
};

template <template <class> class Terms>
double mean_over_sites(const char* label, const MatrixField& links, Precision precision) {
  const HaloBox box = halo_box(links);
  const Lattice& lattice = links.lattice();
  const std::array<double, 3> sums = with_real(precision, [&]<class Real>() {
    return reduce<Combine::sum, 3>(lattice.state(), label, box.geometry.volume,
                                   Terms<Real>{box, {links}});
  });
  return (sums[0] + (sums[1] + sums[2])) / static_cast<double>(lattice.volume());
}

}  // namespace

double mean_plaquette(const MatrixField& links, Precision precision) {
  links.refresh_halo();
  return mean_over_sites<PlaquetteTerms>("plaqos::plaquette", links, precision) / 18;
}

double mean_link_trace(const MatrixField& links, Precision precision) {
  return mean_over_sites<LinkTraceTerms>("plaqos::link_trace", links, precision) / 12;
}

}  // namespace detail

using namespace detail;

GaugeField::GaugeField(const Lattice& lattice) : links_(lattice, "gauge field") {
  for_each_link("plaqos::unit_links", lattice, SetUnitLink{links_});
}

void GaugeField::import_sites(std::span<const std::complex<double>> values) {
  const Communicator& comm = lattice().state().comm;
  comm.agree([&] { require_values(values.size(), 36 * lattice().local_volume()); });
  comm.agree([&] { links_.import_sites(0, values); });
}

std::vector<std::complex<double>> GaugeField::export_sites() const {
  std::vector<std::complex<double>> values;
  lattice().state().comm.agree([&] {
    values.resize(36 * lattice().local_volume());
    links_.export_sites(0, values);
  });
  return values;
}

GaugeField random_gauge(const Lattice& lattice, std::uint64_t seed, double roughness) {
  lattice.state().comm.require_shared("the roughness", {roughness});
  require_shared_seed(lattice, seed);
  const MatrixField links(lattice, "gauge field");
  for_each_link("plaqos::random_links", lattice, SetRandomLink{links, seed, roughness});
  return GaugeField(links);
}

void reunitarise(GaugeField& gauge) {
  for_each_link("plaqos::reunitarise", gauge.lattice(), ReunitariseLink{gauge.links()});
}

double plaquette(const GaugeField& gauge) {
  return mean_plaquette(gauge.links(), Precision::float64);
}

double link_trace(const GaugeField& gauge) {
  return mean_link_trace(gauge.links(), Precision::float64);
}

}  // namespace plaqos
