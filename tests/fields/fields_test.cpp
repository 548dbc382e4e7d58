#include <gtest/gtest.h>

#include <numeric>
#include <plaqos/core/site_random.hpp>

#include "support/support.hpp"

namespace plaqos::test {
namespace {

using oracle::Box;
using oracle::Number;

TEST(FermionField, ImportAndExportRoundTripInEveryShape) {
  const Lattice lattice = make_lattice();
  const Box box{lattice.extents()};
  for (const FermionKind kind : {FermionKind::staggered, FermionKind::wilson}) {
    const Values v = oracle::random_numbers(2 * 3 * components_of(kind) * box.volume(), 1);
    for (const Precision precision : all_precisions) {
      const double tolerance = precision == Precision::float64   ? 0
                               : precision == Precision::float32 ? 1e-7
                                                                 : 3e-5;
      EXPECT_LE(difference(gather(to_field(lattice, v, {kind, 2, Sites::all, precision})), v),
                tolerance);
      EXPECT_LE(difference(gather(to_field(lattice, v, {kind, 2, Sites::odd, precision})),
                           on_parity(box, v, 1, components_of(kind))),
                tolerance);
    }
  }
  EXPECT_ERROR(
      FermionField(lattice).import_sites(Values(rank() == 0 ? 5 : 3 * lattice.local_volume())),
      "has 5 complex numbers");
  EXPECT_ERROR(FermionField(lattice, {.sources = 0}), "sources, not 0");
}

TEST(FermionField, SixteenBitsKeepTinyHugeAndInvalidNumbersApart) {
  const Lattice lattice = make_lattice();
  const FieldShape half{.precision = Precision::fixed16};
  Values v = oracle::random_numbers(3 * lattice.volume(), 1);
  for (const double scale : {1e-30, 1e30}) {
    const Values scaled = oracle::combined(scale, v, 0, v);
    EXPECT_LT(difference(gather(to_field(lattice, scaled, half)), scaled), 3e-5);
  }
  EXPECT_EQ(norm2(to_field(lattice, oracle::combined(1e-40, v, 0, v), half))[0], 0);
  v[1] = std::nan("");
  EXPECT_TRUE(std::isnan(norm2(to_field(lattice, v, half))[0]));
}

// A GPU scales a number and removes its offset in one step, which is exact only for short scales.
TEST(FermionFieldAlone, SixteenBitsKeepZerosAndAreRoundedOnce) {
  const Lattice lattice({8, 8, 8, 8});
  const FieldShape half{.precision = Precision::fixed16};
  Values v = oracle::random_numbers(3 * lattice.volume(), 1);
  for (std::size_t i = 0; i < v.size(); i += 3) v[i] = 0;
  const Values once = gather(to_field(lattice, v, half));
  for (std::size_t i = 0; i < v.size(); i += 3) ASSERT_EQ(once[i], 0.0);
  EXPECT_EQ(gather(to_field(lattice, once, half)), once);
}

TEST(Algebra, MatchesPlainSumsInMixedPrecisions) {
  const Lattice lattice = make_lattice();
  const int sources = 13;
  const std::size_t length = 3 * lattice.volume();
  const Number a{0.3, -1.1}, b{-0.7, 0.2};
  for (const Precision first : all_precisions) {
    for (const Precision second : all_precisions) {
      const FermionField x = random_field(lattice, 1, {.sources = sources, .precision = first});
      FermionField y = random_field(lattice, 2, {.sources = sources, .precision = second});
      const Values xs = gather(x), ys = gather(y);
      const std::vector<Number> dots = dot(x, y);
      const std::vector<double> norms = norm2(x);
      for (int s = 0; s < sources; ++s) {
        Number product = 0;
        double norm = 0;
        for (std::size_t i = s * length; i < (s + 1) * length; ++i) {
          product += std::conj(xs[i]) * ys[i];
          norm += std::norm(xs[i]);
        }
        EXPECT_LT(std::abs(dots[s] - product), 1e-13 * norm);  // sums are double in every precision
        EXPECT_NEAR(norms[s], norm, 1e-13 * norm);
      }
      axpby(a, x, b, y);
      EXPECT_LT(difference(gather(y), oracle::combined(a, xs, b, ys)), rounding(second));
    }
  }
}

TEST(Algebra, CopiesAreIndependentAndMayTakeOneParity) {
  const Lattice lattice = make_lattice();
  const FermionField x = random_field(lattice, 1);
  FermionField twin = x, odd(lattice, {.sites = Sites::odd}), even(lattice, {.sites = Sites::even});
  axpby(0, x, 0, twin);
  copy(odd, x);
  copy(twin, odd);
  EXPECT_EQ(difference(gather(twin), oracle::on_parity({lattice.extents()}, gather(x), 1)), 0);
  EXPECT_GT(norm2(x)[0], 1.5 * norm2(twin)[0]);
  EXPECT_ERROR(copy(even, odd), "must cover odd sites");
  EXPECT_ERROR(dot(x, odd), "must cover all sites");
}

TEST(Algebra, PointSourceLandsOnItsTimeSlice) {
  const Lattice lattice = make_lattice();
  const FermionField source = point_source(lattice, FermionKind::staggered, {3, 1, 4, 5});
  Values expected(9 * lattice.volume());
  for (int c = 0; c < 3; ++c) {
    expected[3 * (c * lattice.volume() + Box{lattice.extents()}.site({3, 1, 4, 5})) + c] = 1;
  }
  EXPECT_EQ(difference(gather(source), expected), 0);
  std::vector<double> slices(lattice.extents()[3]);
  slices[5] = 3;
  EXPECT_EQ(time_slice_norm2(source), slices);
  EXPECT_ERROR(point_source(lattice, FermionKind::staggered, {0, 0, 0, -1}), "outside the lattice");
}

TEST(RandomFields, DependOnTheGlobalSiteAlone) {
  const Lattice lattice = make_lattice();
  Values expected;  // drawn on the host, whatever the back end
  for (int source = 0; source < 2; ++source) {
    for (int site = 0; site < lattice.volume(); ++site) {
      SiteRandom random(7, detail::RandomUse::fermion, site, source);
      for (const auto& z : random.gaussian_vector().c) expected.emplace_back(z.re, z.im);
    }
  }
  EXPECT_LT(difference(gather(random_field(lattice, 7, {.sources = 2})), expected), 1e-14);
  const auto count = static_cast<double>(expected.size());
  EXPECT_NEAR(std::pow(oracle::norm(expected), 2) / count, 1, 4 / std::sqrt(count));
  EXPECT_LT(std::abs(std::accumulate(expected.begin(), expected.end(), Number{})),
            4 * std::sqrt(count));

  const Lattice alone(lattice.extents(), MPI_COMM_SELF);
  EXPECT_EQ(
      difference(gather(random_gauge(lattice, 7, 0.3)), random_gauge(alone, 7, 0.3).export_sites()),
      0);
}

TEST(GaugeField, PlaquetteAndLinkTraceMatchTheOracle) {
  const Lattice lattice = make_lattice();
  EXPECT_DOUBLE_EQ(plaquette(GaugeField(lattice)), 1);
  const GaugeField gauge = random_gauge(lattice, 1, 0.3);
  const Values links = gather(gauge);
  double traces = 0;
  for (int k = 0; k < 4 * lattice.volume(); ++k) {
    const oracle::Matrix u = oracle::matrix_at(links, k);
    ASSERT_LT(std::abs(determinant(u) - 1.0) + std::abs(trace(u * adjoint(u)) - 3.0), 1e-14);
    traces += trace(u).real();
  }
  EXPECT_NEAR(plaquette(gauge), oracle::plaquette({lattice.extents()}, links), 1e-14);
  EXPECT_NEAR(link_trace(gauge), traces / 12 / static_cast<double>(lattice.volume()), 1e-14);
}

}  // namespace
}  // namespace plaqos::test
