#include <gtest/gtest.h>

#include <bit>
#include <plaqos/core/detail/geometry.hpp>
#include <plaqos/core/detail/link_compression.hpp>
#include <plaqos/core/site_random.hpp>
#include <plaqos/core/su3_algebra.hpp>
#include <set>

#include "oracle/plain.hpp"

namespace plaqos::detail {
namespace {

using oracle::Matrix;

ColourMatrix<double> ours(const Matrix& m) { return std::bit_cast<ColourMatrix<double>>(m); }

double distance(const ColourMatrix<double>& a, const ColourMatrix<double>& b) {
  return std::sqrt(norm2(a - b));
}

// Permutations times diagonal phases, where most compressed forms have their poles; then matrices
// ever closer to those; then random ones.
std::vector<Matrix> awkward_su3() {
  const oracle::Values random = oracle::random_su3(300, 1);
  const std::array<oracle::Number, 5> phases{1.0, -1.0, {0, 1}, {0, -1}, std::polar(1.0, 2.0)};
  std::vector<Matrix> all;
  std::array<int, 3> columns{0, 1, 2};
  do {
    for (int k = 0; k < 25; ++k) {
      Matrix m;
      m(0, columns[0]) = phases[k / 5];
      m(1, columns[1]) = phases[k % 5];
      m(2, columns[2]) = 1;
      m(2, columns[2]) = 1.0 / determinant(m);
      all.push_back(m);
      for (const double nudge : {1e-15, 1e-8, 1e-4}) {
        const auto near = reunitarised(ours(m + nudge * oracle::matrix_at(random, k)));
        all.push_back(std::bit_cast<Matrix>(near));
      }
    }
  } while (std::next_permutation(columns.begin(), columns.end()));
  for (int k = 0; k < 300; ++k) all.push_back(oracle::matrix_at(random, k));
  return all;
}

template <int N>
void expect_round_trips() {
  for (const Matrix& special : awkward_su3()) {
    for (const oracle::Number phase :
         {oracle::Number(1), oracle::Number(-1), std::polar(1.0, 0.9)}) {
      const ColourMatrix<double> link = ours(phase * special);
      const Reals<double, N> stored = compress_link<N>(link);
      Reals<float, N> rounded{};
      for (int k = 0; k < N; ++k) {
        ASSERT_LE(std::abs(stored[k]), 1 + 1e-14);
        rounded[k] = static_cast<float>(std::round(stored[k] * 32512) / 32512);
      }
      // The formats with a phase of their own must not rely on the caller's.
      const Complex<double> known = cast<double>(N % 2 == 1 ? 0.0 : phase * phase * phase);
      ASSERT_LT(distance(expand_link<N>(stored, known), link), 1e-14) << N << " reals";
      ASSERT_LT(distance(cast<double>(expand_link<N>(rounded, cast<float>(known))), link), 3e-4);
    }
  }
}

TEST(LinkCompressionAlone, EveryFormatHoldsEveryUnitaryLink) {
  expect_round_trips<18>();
  expect_round_trips<13>();
  expect_round_trips<12>();
  expect_round_trips<9>();
  expect_round_trips<8>();
}

TEST(SingularValuesAlone, ProjectionIsUnitaryHoweverSingularTheMatrix) {
  const oracle::Values rotations = oracle::random_su3(200, 2);
  const std::vector<std::array<double, 3>> spectra{
      {2, 1, 0.5},      {1, 1, 1},       {1, 1 - 1e-9, 1 - 2e-9},
      {1, 0.3, 1e-5},   {1, 0.3, 1e-12}, {1, 0.3, 0},
      {1, 1e-9, 1e-10}, {1, 0, 0},       {3e-100, 2e-100, 1e-100}};
  EXPECT_EQ(norm2(unitary_part(ColourMatrix<double>{})), 0);
  for (const auto& values : spectra) {
    for (int k = 0; k < 100; ++k) {
      const Matrix left = k == 0 ? oracle::unit_matrix()
                                 : std::polar(1.0, 0.1 * k) * oracle::matrix_at(rotations, k);
      const Matrix right = k < 2 ? oracle::unit_matrix() : oracle::matrix_at(rotations, 100 + k);
      const Matrix v = left * Matrix{{values[2], 0, 0, 0, values[0], 0, 0, 0, values[1]}} * right;
      const ColourMatrix<double> w = unitary_part(ours(v));
      ASSERT_LT(distance(w * adjoint(w), ColourMatrix<double>::identity()), 1e-14);
      if (values[2] > 0) {
        ASSERT_LT(distance(w, ours(left * right)), 1e-14 * values[0] / values[2]);
      }
      for (int i = 0; i < 3; ++i) {
        ASSERT_NEAR(singular_values(ours(v)).values[i], values[i], 1e-14 * values[0]);
      }
    }
  }
}

TEST(GeometryAlone, IndicesAndCoordinatesAreInverseForOddExtentsAndOrigins) {
  for (const Coordinates& local : {Coordinates{2, 2, 2, 2}, {6, 10, 4, 14}, {4, 3, 1, 5}}) {
    const Geometry geometry({24, 30, 4, 70}, local, {0, local[1], 0, 0}, {});
    for (const int parity : {0, 1}) {
      std::set<std::array<int, 3>> face_places;
      for (int index = 0; index < geometry.half_volume(); ++index) {
        const Coordinates x = geometry.coordinates(parity, index);
        ASSERT_EQ((x[0] + x[1] + local[1] + x[2] + x[3]) % 2, parity);
        ASSERT_EQ(geometry.index(x), index);
        for (int mu = 0; mu < 4; ++mu) {
          ASSERT_LT(x[mu], local[mu]);
          ASSERT_TRUE(face_places.insert({mu, x[mu], geometry.face_index(x, mu)}).second);
        }
      }
    }
  }
}

TEST(DivisorAlone, AgreesWithDivisionAroundEveryKindOfMultiple) {
  for (const unsigned value : {1U, 2U, 3U, 7U, 48U, 641U, 65537U, (1U << 30) + 1, (1U << 31) - 1}) {
    const unsigned last_multiple = ((1U << 31) - 1) / value * value;
    for (const unsigned whole :
         {0U, value - 1, value, last_multiple - 1, last_multiple, (1U << 31) - 1}) {
      unsigned quotient = whole;
      EXPECT_EQ(Divisor(value).divide(quotient), whole % value);
      EXPECT_EQ(quotient, whole / value);
    }
  }
}

TEST(GeometryAlone, GlobalNumbersDoNotWrapAt32Bits) {
  const Coordinates global{192, 192, 192, 384};
  const Geometry last_rank(global, {48, 48, 48, 48}, {144, 144, 144, 336}, {});
  EXPECT_EQ(volume_of(global), 2'717'908'992);
  EXPECT_EQ(last_rank.global_lexicographic({47, 47, 47, 47}), 2'717'908'991);
}

TEST(SiteRandomAlone, StreamsNeverChange) {
  // Philox4x32-10 turns a zero key and counter into 6627e8d5 e169c58d bc57ac4c 9b00dbd8.
  const std::array<double, 2> known{((0x6627e8d5e169c58dU >> 11) + 1) * 0x1p-53,
                                    ((0xbc57ac4c9b00dbd8U >> 11) + 1) * 0x1p-53};
  EXPECT_EQ(SiteRandom(0, RandomUse::fermion, 0, 0).uniform_pair(), known);
  const std::array<double, 5> second_draws{0.7260251830822924, 0.15595954621920172,
                                           0.38475775150096236, 0.8742372434475327,
                                           0.44806957148998794};
  for (int use = 0; use < 5; ++use) {
    SiteRandom random(0x300000007U, static_cast<RandomUse>(use), 0x100000002, 5);
    random.uniform_pair();
    EXPECT_EQ(random.uniform(), second_draws[use]);
  }
}

TEST(SiteRandomAlone, DistantSitesSeedsAndUsesGetTheirOwnStreams) {
  std::set<double> draws;
  for (const std::int64_t site : {0LL, 1LL, 1LL << 24, 1LL << 32}) {
    for (const std::uint64_t seed : {0ULL, 1ULL << 32}) {
      for (const RandomUse use : {RandomUse::fermion, RandomUse::gauge}) {
        for (const std::uint32_t stream : {0, 1}) {
          SiteRandom random(seed, use, site, stream);
          for (int k = 0; k < 2; ++k) draws.insert(random.uniform_pair()[0]);
        }
      }
    }
  }
  EXPECT_EQ(draws.size(), 64U);
}

}  // namespace
}  // namespace plaqos::detail
