#include <plaqos/fields/detail/site_staging.hpp>
#include <plaqos/fields/field.hpp>
#include <plaqos/fields/gauge_field.hpp>
#include <plaqos/fields/random_numbers.hpp>
#include <plaqos/fields/site_loops.hpp>

namespace plaqos {
namespace detail {
namespace {

using Matrix = ColourMatrix<double>;

struct SetUnitLink {
  Matrices<double> u;

  PLAQOS_INLINE void operator()(const Site& x, int mu) const { u.store(x, mu, Matrix::identity()); }
};

struct SetRandomLink {
  Matrices<double> u;
  RandomNumbers numbers;
  double roughness;

  PLAQOS_INLINE void operator()(const Site& x, int mu) const {
    SiteRandom random = numbers.at(x, mu);
    Matrix link = Matrix::identity();
    for (int row = 0; row < 2; ++row) link[row] = link[row] + roughness * random.gaussian_vector();
    u.store(x, mu, reunitarised(link));
  }
};

struct ReunitariseLink {
  Matrices<double> u;

  PLAQOS_INLINE void operator()(const Site& x, int mu) const {
    u.store(x, mu, reunitarised(u(x, mu)));
  }
};

}  // namespace
}  // namespace detail

using namespace detail;

GaugeField::GaugeField(const Lattice& lattice) : links_(lattice, "gauge field") {
  for_each_link(lattice, "plaqos::unit_links", SetUnitLink{links_});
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
  const RandomNumbers numbers(lattice, seed, RandomUse::gauge);
  const MatrixField links(lattice, "gauge field");
  for_each_link<3, Versions::one>(lattice, "plaqos::random_links",
                                  SetRandomLink{links, numbers, roughness});
  return GaugeField(links);
}

void reunitarise(GaugeField& gauge) {
  for_each_link<3, Versions::one>(gauge.lattice(), "plaqos::reunitarise",
                                  ReunitariseLink{gauge.links()});
}

}  // namespace plaqos
