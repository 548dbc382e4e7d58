#include <gtest/gtest.h>

#include <plaqos/kernels.hpp>

#include "support/support.hpp"

namespace plaqos::test {
namespace {

using oracle::Box;
using oracle::Matrix;
using Matrices = Field<ColourMatrix<double>>;

Values gather_matrices(const Matrices& field) {
  Values local;
  for (const ColourMatrix<double>& m : field.export_sites()) {
    for (const oracle::Number z : std::bit_cast<Matrix>(m).elements) local.push_back(z);
  }
  return gather(field.lattice(), local);
}

/// The sum over `paths` at each site.
Values plain_products(const Box& box, const Values& links, const std::vector<oracle::Path>& paths) {
  Values all(9 * box.volume());
  for (int site = 0; site < box.volume(); ++site) {
    Matrix sum;
    for (const oracle::Path& path : paths)
      sum = sum + path_product(box, links, box.coordinates(site), path);
    oracle::set_matrix(all, site, sum);
  }
  return all;
}

Matrices products(const GaugeField& gauge, const std::vector<Leg>& legs) {
  const Path path(gauge.lattice(), legs);
  const auto u = with_halo(gauge, path.depth());
  Matrices out(gauge.lattice());
  for_each_site(
      gauge.lattice(), "path", KOKKOS_LAMBDA(Site x) { out.store(x, path_product(u, x, path)); });
  return out;
}

Matrices staples_and_strength(const GaugeField& gauge) {
  const auto u = with_halo(gauge, 1);
  Matrices out(gauge.lattice(), 2);
  for_each_part<2>(
      gauge.lattice(), "shapes", KOKKOS_LAMBDA(Site x, int part) {
        out.store(x, part, part == 0 ? staple_sum(u, x, 1) : field_strength(u, x, 3, 0));
      });
  return out;
}

TEST(Paths, ProductsStaplesAndFieldStrengthMatchThePlainOnes) {
  const Lattice lattice = make_lattice({4, 2, 2, 6});
  const Box box{lattice.extents()};
  const GaugeField gauge = random_gauge(lattice, 1, 0.5);
  const Values links = gather(gauge);
  const auto expect = [&](const Matrices& actual, const std::vector<oracle::Path>& paths) {
    EXPECT_LT(difference(gather_matrices(actual), plain_products(box, links, paths)), 1e-14);
  };
  expect(products(gauge, {}), {{}});
  expect(products(gauge, {{0, 2}, {3, -1}, {1, 0}, {2}, {1, -3}, {0, -3}}),
         {{1, 1, -4, 3, -2, -2, -2, -1, -1, -1}});
  expect(products(gauge, {{3, box.extents[3]}}), {oracle::Path(box.extents[3], 4)});

  const Matrices shapes = staples_and_strength(gauge);
  expect(shapes.slice(0, 1),
         {{1, 2, -1}, {-1, 2, 1}, {3, 2, -3}, {-3, 2, 3}, {4, 2, -4}, {-4, 2, 4}});
  Values strength =
      plain_products(box, links, {{4, 1, -4, -1}, {1, -4, -1, 4}, {-4, -1, 4, 1}, {-1, 4, 1, -4}});
  for (int site = 0; site < box.volume(); ++site) {
    const Matrix q = oracle::matrix_at(strength, site), a = 0.125 * (q - adjoint(q));
    oracle::set_matrix(strength, site, a - trace(a) / 3.0 * oracle::unit_matrix());
  }
  EXPECT_LT(difference(gather_matrices(shapes.slice(1, 1)), strength), 1e-14);
  EXPECT_ERROR(Path(lattice, {{4, 1}}), "0, 1, 2 or 3, not 4");
}

TEST(Paths, SpatialPlaquetteIsThePlainOneWithTheSameBitsOnEveryGrid) {
  const Lattice lattice = make_lattice();
  const Box box{lattice.extents()};
  const GaugeField gauge = random_gauge(lattice, 1, 0.5);
  const Values loops =
      plain_products(box, gather(gauge), {{1, 2, -1, -2}, {1, 3, -1, -3}, {2, 3, -2, -3}});
  double sum = 0;
  for (int site = 0; site < box.volume(); ++site)
    sum += trace(oracle::matrix_at(loops, site)).real();
  EXPECT_NEAR(spatial_plaquette(gauge), sum / (9 * box.volume()), 1e-14);
  EXPECT_EQ(spatial_plaquette(gauge),
            spatial_plaquette(to_gauge(Lattice(box.extents, MPI_COMM_SELF), gather(gauge))));
}

/// Any number of sources with `components`, times the links that lead to them.
Values plain_shift(const Box& box, const Values& links, const Values& field, int components,
                   Leg leg, const BoundaryPhases& boundary) {
  const oracle::Path line(std::abs(leg.steps), leg.steps > 0 ? leg.mu + 1 : -leg.mu - 1);
  Values result(field.size());
  for (int i = 0; i < std::ssize(field); ++i) {
    const int site = i / (3 * components) % box.volume();
    const Coordinates x = box.coordinates(site), y = oracle::moved(x, leg.mu, leg.steps);
    const Matrix m = boundary_factor(box, boundary, y) * path_product(box, links, x, line);
    const int first = i - i % 3 + 3 * components * (box.site(y) - site);
    for (int c = 0; c < 3; ++c) result[i] += m(i % 3, c) * field[first + c];
  }
  return result;
}

TEST(Shifts, MatchThePlainOnes) {
  const Lattice lattice = make_lattice({4, 2, 2, 4});
  const Box box{lattice.extents()};
  const GaugeField gauge = random_gauge(lattice, 1, 0.5);
  const Values links = gather(gauge), unit = oracle::unit_links(box);
  const FermionField psi = random_field(lattice, 2, {FermionKind::wilson, 2, Sites::even});
  const Matrices along_z = products(gauge, {{2}});
  for (const auto [mu, steps] : {Leg{0, 1}, {1, -5}, {3, 2}, {3, -1}, {2, 0}}) {
    EXPECT_LT(difference(gather(shift(psi, mu, steps)),
                         plain_shift(box, unit, gather(psi), 4, {mu, steps}, antiperiodic_time)),
              1e-14);
    EXPECT_LT(difference(gather(covariant_shift(gauge, psi, mu, steps, twisted_boundary)),
                         plain_shift(box, links, gather(psi), 4, {mu, steps}, twisted_boundary)),
              1e-14);
    EXPECT_EQ(gather_matrices(shift(along_z, mu, steps)),
              plain_shift(box, unit, gather_matrices(along_z), 3, {mu, steps}, periodic_time));
    oracle::Path path(std::abs(steps), steps > 0 ? mu + 1 : -mu - 1);
    path.push_back(3);
    EXPECT_LT(difference(gather_matrices(covariant_shift(gauge, along_z, mu, steps)),
                         plain_products(box, links, {path})),
              1e-14);
  }
  EXPECT_ERROR(shift(psi, -1), "0, 1, 2 or 3, not -1");
  EXPECT_ERROR(covariant_shift(GaugeField(make_lattice({8, 8, 2, 2})), psi, 0),
               "different lattices");
}

}  // namespace
}  // namespace plaqos::test
