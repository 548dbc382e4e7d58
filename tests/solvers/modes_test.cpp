#include <gtest/gtest.h>

#include <Eigen/Dense>
#include <numbers>

#include "oracle/staggered.hpp"
#include "support/wilson.hpp"

namespace plaqos::test {
namespace {

using Map = std::function<Values(const Values&)>;

/// Checks the pairs against `a`, which takes any number of sources, and their orthonormality.
void expect_pairs(const Modes& modes, const Map& a) {
  EXPECT_TRUE(modes.converged());
  EXPECT_TRUE(std::ranges::is_sorted(modes.values()));
  const Values v = gather(modes.vectors()), image = a(v);
  const std::size_t length = v.size() / modes.count();
  for (int k = 0; k < modes.count(); ++k) {
    double square = 0;
    for (std::size_t i = k * length; i < (k + 1) * length; ++i) {
      square += std::norm(image[i] - modes.values()[k] * v[i]);
    }
    EXPECT_NEAR(modes.residuals()[k], std::sqrt(square), 1e-3 * std::sqrt(square) + 1e-12) << k;
    EXPECT_LE(modes.residuals()[k], modes.tolerance()) << k;
  }
  Values unit(modes.count() * modes.count());
  for (int k = 0; k < modes.count(); ++k) unit[k * (modes.count() + 1)] = 1;
  const bool is_double = modes.vectors().shape().precision == Precision::float64;
  EXPECT_LT(difference(gram(modes.vectors(), modes.vectors()), unit), is_double ? 1e-12 : 1e-5);
}

void expect_values(const Modes& modes, const std::vector<double>& expected) {
  for (int k = 0; k < modes.count(); ++k) EXPECT_NEAR(modes.values()[k], expected.at(k), 1e-9) << k;
}

Map minus_hop_squared(const Lattice& lattice, const Values& links, const BoundaryPhases& boundary) {
  return [box = oracle::Box{lattice.extents()}, links, boundary](const Values& v) {
    const auto hop = [&](const Values& x) {
      return oracle::staggered_hop(box, {links, {}}, boundary, x);
    };
    return oracle::combined(-1, hop(hop(v)), 0, v);
  };
}

/// Those of `a` on the numbers that are not zero in `support`.
std::vector<double> all_eigenvalues(const Map& a, const Values& support) {
  std::vector<std::size_t> used;
  for (std::size_t i = 0; i < support.size(); ++i) {
    if (support[i] != 0.0) used.push_back(i);
  }
  const auto size = static_cast<Eigen::Index>(used.size());
  Values units(used.size() * support.size());
  for (Eigen::Index k = 0; k < size; ++k) units[k * support.size() + used[k]] = 1;
  const Values images = a(units);
  Eigen::MatrixXcd matrix(size, size);
  for (Eigen::Index k = 0; k < size * size; ++k) {
    matrix(k % size, k / size) = images[k / size * support.size() + used[k % size]];
  }
  const Eigen::VectorXd values =
      Eigen::SelfAdjointEigenSolver<Eigen::MatrixXcd>(matrix, Eigen::EigenvaluesOnly).eigenvalues();
  return {values.begin(), values.end()};
}

Values even_sites(const Lattice& lattice) {
  return oracle::on_parity({lattice.extents()}, Values(3 * lattice.volume(), 1), 0);
}

/// On unit links, each momentum has 4 sum sin² p for three colours, of which half are on even
/// sites.
std::vector<double> free_eigenvalues(const Coordinates& extents, double time_offset) {
  const oracle::Box box{extents};
  std::vector<double> all, even;
  for (int site = 0; site < box.volume(); ++site) {
    double value = 0;
    for (int mu = 0; mu < 4; ++mu) {
      const double n = box.coordinates(site)[mu] + (mu == 3 ? time_offset : 0);
      value += 4 * std::pow(std::sin(2 * std::numbers::pi * n / extents[mu]), 2);
    }
    all.insert(all.end(), 3, value);
  }
  std::ranges::sort(all);
  for (std::size_t k = 0; k < all.size(); k += 2) even.push_back(all[k]);
  return even;
}

TEST(Modes, AreThoseOfTheDenseMatrixOnAnyGrid) {
  const Lattice lattice = make_lattice({4, 2, 2, 6});
  const Values links = oracle::random_su3(4 * static_cast<int>(lattice.volume()), 1);
  const Map a = minus_hop_squared(lattice, links, twisted_boundary);
  const Modes modes = lowest_modes(Staggered(to_gauge(lattice, links), {0.3, twisted_boundary}), 5);
  EXPECT_EQ(modes.vectors().shape(),
            (FieldShape{FermionKind::staggered, 5, Sites::even, Precision::float32}));
  expect_pairs(modes, a);
  expect_values(modes, all_eigenvalues(a, even_sites(lattice)));
}

TEST(ModesAlone, AnyCountAndTolerance) {
  const Lattice lattice({4, 4, 4, 4});
  const Values links = oracle::random_su3(4 * 256, 2);
  const Map a = minus_hop_squared(lattice, links, antiperiodic_time);
  const std::vector<double> expected = all_eigenvalues(a, even_sites(lattice));
  const Staggered dirac(to_gauge(lattice, links), {});
  for (const int count : {1, 13, 50, 170, 200, 384}) {
    for (const std::optional<double> tolerance : {std::optional<double>(), {1e-11}}) {
      SCOPED_TRACE(std::to_string(count) + (tolerance ? " in double" : " in single"));
      const Modes modes = lowest_modes(dirac, count, {tolerance});
      expect_pairs(modes, a);
      expect_values(modes, expected);
    }
  }
  EXPECT_EQ(gather(lowest_modes(dirac, 13).vectors()), gather(lowest_modes(dirac, 13).vectors()));
  EXPECT_FALSE(lowest_modes(dirac, 2, {1e-18}).converged());
}

TEST(ModesAlone, EveryCopyOnUnitLinksAndExactZeros) {
  struct Case {
    Coordinates extents;
    BoundaryPhases boundary;
    int count;
  };
  // The third value of the last has 288 copies.
  for (const auto& [extents, boundary, count] : {Case{{2, 2, 2, 2}, periodic_time, 24},
                                                 {{2, 2, 2, 2}, antiperiodic_time, 3},
                                                 {{4, 4, 4, 4}, periodic_time, 30},
                                                 {{4, 4, 4, 8}, antiperiodic_time, 5},
                                                 {{4, 4, 4, 8}, antiperiodic_time, 100},
                                                 {{6, 4, 8, 10}, antiperiodic_time, 110},
                                                 {{6, 6, 6, 6}, periodic_time, 230}}) {
    SCOPED_TRACE(testing::PrintToString(extents) + std::to_string(count));
    const Lattice lattice(extents);
    const Values links = oracle::unit_links({extents});
    const Modes modes = lowest_modes(Staggered(to_gauge(lattice, links), {0, boundary}), count);
    expect_pairs(modes, minus_hop_squared(lattice, links, boundary));
    expect_values(modes, free_eigenvalues(extents, boundary == periodic_time ? 0 : 0.5));
  }
}

TEST(ModesAlone, WilsonOperatorsAreThoseOfTheDenseMatrix) {
  const Lattice lattice({2, 2, 2, 4});
  const Values links = oracle::random_su3(4 * 32, 3);
  for (const WilsonOptions& options : {clover, twisted_clover}) {
    const oracle::WilsonMatrix m({lattice.extents()}, links, parameters_of(options));
    const Map a = [&, adjoint = m.adjoint()](const Values& v) { return adjoint(m(v)); };
    const Modes modes = lowest_modes(Wilson(to_gauge(lattice, links), options), 7);
    expect_pairs(modes, a);
    expect_values(modes, all_eigenvalues(a, Values(12 * 32, 1)));
  }
}

TEST(ModesAlone, EvenOddModesAreThoseOfTheSchurForm) {
  const Lattice lattice({2, 2, 2, 4});
  const Wilson dirac(random_gauge(lattice, 1, 0.5), doublet);
  expect_pairs(lowest_modes(dirac, 4, {.form = ModeForm::even_odd}), [&](const Values& v) {
    FermionField x = to_field(lattice, v, {dirac.kind(), 4, Sites::even}), y = x;
    dirac.apply_schur(y, x);
    dirac.apply_schur(x, y, Dagger::yes);
    return gather(x);
  });
}

TEST(ModesAlone, NoneLiesOnTheEndsOfAnOpenLattice) {
  const Wilson dirac(random_gauge(Lattice({2, 2, 2, 4}), 1, 0.5),
                     with(clover, &WilsonOptions::openqcd, OpenQcdBoundary{}));
  const std::vector<double> slices = time_slice_norm2(lowest_modes(dirac, 192).vectors());
  EXPECT_EQ(slices.front() + slices.back(), 0);
  EXPECT_ERROR(lowest_modes(dirac, 193), "has only 192 modes");
}

TEST(ModesAlone, TheCallersOperatorAtAnyScale) {
  const Lattice lattice({4, 4, 2, 4});
  const Staggered dirac(random_gauge(lattice, 1, 1), {});
  const Modes plain = lowest_modes(dirac, 6, {1e-10});
  for (const auto& [scale, shift] : {std::pair{1.0, 0.0}, {1e-9, 0.0}, {1e7, 0.0}, {1.0, 1e3}}) {
    const auto map = [&, a = scale, b = shift](FermionField& out, const FermionField& in) {
      dirac.apply_schur(out, in);
      axpby(b, in, a, out);
    };
    const Modes modes = lowest_modes(
        CustomOperator(lattice, map, {.sites = Sites::even, .spectrum = Spectrum::positive}), 6);
    EXPECT_TRUE(modes.converged());
    for (int k = 0; k < 6; ++k) {
      EXPECT_NEAR((modes.values()[k] - shift) / scale, plain.values()[k], shift > 0 ? 1e-5 : 1e-8);
    }
  }
  const auto negative = [](FermionField& out, const FermionField& in) { axpby(-1, in, 0, out); };
  EXPECT_ERROR(lowest_modes(CustomOperator(lattice, negative, {.spectrum = Spectrum::positive}), 1),
               "not positive");
  EXPECT_ERROR(lowest_modes(CustomOperator(lattice, negative), 1), "has an adjoint");
}

TEST(Modes, WhatCannotBeDoneIsRefused) {
  const Staggered dirac(random_gauge(make_lattice(), 1, 1), {});
  EXPECT_ERROR(lowest_modes(dirac, 0), "at least 1");
  EXPECT_ERROR(lowest_modes(dirac, 1 << 20), "has only");
  EXPECT_ERROR(lowest_modes(dirac, 1, {0.0}), "must be positive");
  EXPECT_ERROR(lowest_modes(dirac, 1, {NAN}), "finite");
  EXPECT_ERROR(lowest_modes(dirac, 9, {.most_bytes = 1e3}), "at most 0 modes fit");
}

TEST(ModesAlone, ARefusalGivesTheCountThatFits) {
  const Staggered dirac(random_gauge(Lattice({4, 4, 4, 8}), 1, 1), {});
  const ModeOptions options{.most_bytes = 4e6};
  const std::string message = error_of([&] { (void)lowest_modes(dirac, 400, options); });
  const int fitting = std::stoi(message.substr(message.find("at most ") + 8));
  ASSERT_GT(fitting, 0) << message;
  EXPECT_TRUE(lowest_modes(dirac, fitting, options).converged());
  EXPECT_ERROR(lowest_modes(dirac, fitting + 1, options), "do not fit in memory");
}

}  // namespace
}  // namespace plaqos::test
