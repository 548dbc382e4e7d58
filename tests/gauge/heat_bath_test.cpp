#include <gtest/gtest.h>

#include <numbers>
#include <numeric>

#include "support/support.hpp"

namespace plaqos::test {
namespace {

using oracle::Box;
using oracle::Matrix;

struct Estimate {
  double mean, error;
};

Estimate estimate(const std::vector<double>& bins) {
  const auto count = static_cast<double>(bins.size());
  const double mean = std::accumulate(bins.begin(), bins.end(), 0.0) / count;
  double scatter = 0;
  for (const double bin : bins) scatter += (bin - mean) * (bin - mean);
  return {mean, std::sqrt(scatter / count / (count - 1))};
}

/// Of `measure` along a chain from unit links. The error is from bins of ten sweeps.
Estimate estimate(const Coordinates& extents, HeatBathOptions options, int skipped,
                  const std::function<double(const GaugeField&)>& measure) {
  GaugeField gauge{Lattice(extents)};
  std::vector<double> bins((options.sweeps - skipped) / 10);
  options.progress = [&](int sweeps) {
    if (sweeps > skipped) bins.at((sweeps - skipped - 1) / 10) += measure(gauge) / 10;
  };
  heat_bath(gauge, options);
  return estimate(bins);
}

/// <Re tr U / 3> of one SU(3) matrix with the weight exp(beta Re tr U / 3), by Weyl's formula.
double lone_plaquette(double beta) {
  constexpr int steps = 40;
  double sum = 0, weights = 0;
  for (int k = 0; k < steps * steps; ++k) {
    const int row = k / steps;
    const double a = 2 * std::numbers::pi * row / steps;
    const double b = 2 * std::numbers::pi * (k % steps) / steps;
    const double value = (std::cos(a) + std::cos(b) + std::cos(a + b)) / 3;
    const double spread = std::sin((a - b) / 2) * std::sin(a + b / 2) * std::sin(b + a / 2);
    weights += spread * spread * std::exp(beta * value);
    sum += spread * spread * std::exp(beta * value) * value;
  }
  return sum / weights;
}

/// The beta that the links imply. With W = link · staples and A its traceless anti-Hermitian part,
/// integrating by parts over a link gives beta <|A|²> = 8 <Re tr W>, on any lattice.
double implied_beta(const GaugeField& gauge) {
  const Box box{gauge.lattice().extents()};
  const Values links = gather(gauge);
  double traces = 0, forces = 0;
  for (int link = 0; link < 4 * box.volume(); ++link) {
    const int mu = link % 4 + 1;
    Matrix w;
    for (int nu = -4; nu <= 4; ++nu) {
      if (nu == 0 || std::abs(nu) == mu) continue;
      w = w + path_product(box, links, box.coordinates(link / 4), {mu, nu, -mu, -nu});
    }
    Matrix a = 0.5 * (w - adjoint(w));
    a = a - trace(a) / 3.0 * oracle::unit_matrix();
    traces += trace(w).real();
    forces += trace(a * adjoint(a)).real();
  }
  return 8 * traces / forces;
}

TEST(HeatBath, GivesTheSameBitsOnEveryGridAndInStages) {
  const Lattice lattice = make_lattice();
  GaugeField split(lattice), whole(Lattice(lattice.extents(), MPI_COMM_SELF));
  heat_bath(whole, {.seed = 5, .sweeps = 2, .over_relaxations = 1});
  heat_bath(split, {.seed = 5, .over_relaxations = 1});
  heat_bath(split, {.seed = 5, .over_relaxations = 1, .first_sweep = 1});
  EXPECT_EQ(difference(gather(split), whole.export_sites()), 0);
  EXPECT_LT(plaquette(whole), 0.8);
}

TEST(HeatBath, AFurtherCallGoesOnAsOneLongerCallWould) {
  const Lattice lattice = make_lattice({4, 2, 2, 4});
  for (const GaugeField& start : {GaugeField(lattice), random_gauge(lattice, 1, 0.4)}) {
    GaugeField whole = start, staged = start;
    heat_bath(whole, {.sweeps = 3});
    heat_bath(staged);
    GaugeField copy = staged;
    heat_bath(copy);
    heat_bath(copy, {.first_sweep = 2});
    EXPECT_EQ(difference(gather(copy), gather(whole)), 0);
  }
}

TEST(HeatBath, LinksFromElsewhereTakeNumbersOfTheirOwnOnEveryGrid) {
  const Lattice lattice = make_lattice({4, 2, 2, 4});
  GaugeField whole(lattice), first(lattice), numbered(lattice);
  heat_bath(whole, {.sweeps = 2});
  heat_bath(first);
  heat_bath(numbered, {.first_sweep = 0});
  EXPECT_EQ(difference(gather(numbered), gather(first)), 0);

  const auto restarted = [&](const Lattice& on, std::optional<int> first_sweep) {
    GaugeField gauge = to_gauge(on, gather(first));
    heat_bath(gauge, {.first_sweep = first_sweep});
    return gauge;
  };
  const Values fresh = gather(restarted(lattice, {}));
  EXPECT_EQ(
      difference(fresh, restarted(Lattice(lattice.extents(), MPI_COMM_SELF), {}).export_sites()),
      0);
  EXPECT_GT(difference(fresh, gather(restarted(lattice, 0))), 0.5);
  EXPECT_EQ(difference(gather(restarted(lattice, 1)), gather(whole)), 0);

  // A field that is given other links forgets its own count.
  whole.import_sites(first.export_sites());
  heat_bath(whole);
  EXPECT_EQ(difference(gather(whole), fresh), 0);
}

TEST(HeatBath, SeedsThatDifferBetweenRanksAreRefused) {
  if (ranks() == 1) GTEST_SKIP() << "needs several ranks";
  const Lattice lattice = make_lattice();
  GaugeField gauge(lattice);
  const std::uint64_t seed = (std::uint64_t{1} << 63) + rank();
  const char* words = "the seed must be the same on every rank";
  EXPECT_ERROR(heat_bath(gauge, {.seed = seed}), words);
  EXPECT_ERROR(random_gauge(lattice, seed, 1), words);
  EXPECT_ERROR(random_momenta(lattice, seed), words);
  EXPECT_ERROR(random_field(lattice, seed), words);
}

TEST(HeatBathAlone, AChainRestartedAtEverySweepHasTheRightPlaquette) {
  const Lattice lattice({4, 4, 4, 4});
  GaugeField gauge(lattice);
  std::vector<double> bins(20);
  for (int sweep = -10; sweep < 200; ++sweep) {
    gauge = to_gauge(lattice, gather(gauge));
    heat_bath(gauge, {.beta = 1, .over_relaxations = 0});
    if (sweep >= 0) bins[sweep / 10] += plaquette(gauge) / 10;
  }
  const Estimate found = estimate(bins);
  EXPECT_GT(found.error, 1e-4);  // with the same numbers in each sweep, the links come to rest
  EXPECT_LT(found.error, 1e-3);
  EXPECT_NEAR(found.mean, lone_plaquette(1), 4 * found.error);
}

TEST(HeatBathAlone, OverRelaxationMovesLinksInSu3AndKeepsTheAction) {
  const Lattice lattice = make_lattice();
  GaugeField plain(lattice), relaxed(lattice), reseeded(lattice);
  heat_bath(plain, {.over_relaxations = 0});
  heat_bath(relaxed, {.over_relaxations = 3});
  heat_bath(reseeded, {.seed = 1 + (std::uint64_t{1} << 32), .over_relaxations = 0});
  EXPECT_NEAR(plaquette(relaxed), plaquette(plain), 1e-13);
  const Values links = gather(relaxed);
  EXPECT_GT(difference(links, gather(plain)), 0.5);
  EXPECT_GT(difference(gather(reseeded), gather(plain)), 0.5);
  for (int k = 0; k < 4 * lattice.volume(); ++k) {
    const Matrix u = oracle::matrix_at(links, k);
    ASSERT_LT(std::abs(determinant(u) - 1.0) + std::abs(trace(u * adjoint(u)) - 3.0), 1e-14);
  }
}

TEST(HeatBathAlone, PlaquettesAreIndependentAtStrongCoupling) {
  for (const double beta : {0.0, 1.0}) {
    const Estimate found =
        estimate({4, 4, 4, 4}, {.beta = beta, .sweeps = 410, .over_relaxations = 0}, 10, plaquette);
    EXPECT_LT(found.error, 5e-4);
    EXPECT_NEAR(found.mean, lone_plaquette(beta), 4 * found.error) << beta;
  }
}

TEST(HeatBathAlone, LinksImplyTheBetaThatMadeThem) {
  for (const double beta : {3.0, 6.0, 1000.0}) {
    const Estimate found = estimate(
        {4, 4, 4, 4}, {.beta = beta, .sweeps = 170, .over_relaxations = 1}, 20, implied_beta);
    EXPECT_LT(found.error, 0.01 * beta);
    EXPECT_NEAR(found.mean, beta, 4 * found.error);
  }
}

TEST(HeatBathAlone, PlaquettesAreThePublishedOnes) {
  // Those are for a large lattice, and that of 8^4 is up to 0.0006 higher.
  for (const auto& [beta, published] : {std::pair{6.0, 0.5937}, {5.7, 0.5492}}) {
    const Estimate found =
        estimate({8, 8, 8, 8}, {.beta = beta, .sweeps = 130, .over_relaxations = 1}, 50, plaquette);
    EXPECT_LT(found.error, 6.5e-4);
    EXPECT_NEAR(found.mean, published + 0.0003, 0.0003 + 3.5 * found.error);
  }
}

TEST(HeatBathAlone, RefusesWhatItCannotSample) {
  GaugeField gauge(make_lattice());
  EXPECT_ERROR(heat_bath(gauge, {.beta = -1}), "beta must lie between 0 and 1e6");
  EXPECT_ERROR(heat_bath(gauge, {.beta = std::nan("")}), "finite");
  EXPECT_ERROR(heat_bath(gauge, {.sweeps = -1}), "negative");
  EXPECT_EQ(plaquette(gauge), 1);
  gauge.import_sites(Values(36 * gauge.lattice().local_volume()));
  EXPECT_ERROR(heat_bath(gauge), "needs links in SU(3)");
}

}  // namespace
}  // namespace plaqos::test
