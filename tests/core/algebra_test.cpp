#include <gtest/gtest.h>

#include <bit>
#include <plaqos/core/spin.hpp>
#include <plaqos/core/su3_algebra.hpp>

#include "oracle/force.hpp"
#include "oracle/wilson.hpp"
#include "support/support.hpp"

namespace plaqos::test {
namespace {

using oracle::Number;

template <class T>
Values numbers_of(const T& value) {
  const auto numbers = std::bit_cast<std::array<Number, sizeof(T) / 16>>(value);
  return {numbers.begin(), numbers.end()};
}

template <class T>
T random_value(unsigned seed) {
  std::array<Number, sizeof(T) / 16> numbers;
  std::copy_n(oracle::random_numbers(numbers.size(), seed).begin(), numbers.size(),
              numbers.begin());
  return std::bit_cast<T>(numbers);
}

template <class T, class Plain>
void expect_same(const T& ours, const Plain& plain, double tolerance = 1e-14) {
  EXPECT_LT(difference(numbers_of(ours), numbers_of(plain)), tolerance);
}

template <class T>
void expect_linear() {
  const auto a = random_value<T>(1), b = random_value<T>(2);
  const Complex<double> z{0.3, -2};
  T c = -a * 2 + b * z - b / 4;
  c += z * a;
  c -= a / z;
  c *= z;
  c /= 3;
  const Number w(0.3, -2);
  EXPECT_LT(difference(numbers_of(c), oracle::combined((w - 2.0 - 1.0 / w) * w / 3.0, numbers_of(a),
                                                       (w - 0.25) * w / 3.0, numbers_of(b))),
            1e-14);
  EXPECT_NEAR(std::sqrt(plaqos::norm2(a)), oracle::norm(numbers_of(a)), 1e-14);
}

TEST(AlgebraAlone, EveryTypeHasTheUsualOperators) {
  expect_linear<Complex<double>>();
  expect_linear<ColourVector<double>>();
  expect_linear<ColourMatrix<double>>();
  expect_linear<Spinor<double>>();
  const Complex<double> z = 2 - (1 + unit_phase(0.7) + 3 - 5);
  expect_same(Number(plaqos::real(z), imag(z)), 3.0 - std::polar(1.0, 0.7));
}

TEST(AlgebraAlone, MatrixFunctionsMatchThePlainOnes) {
  const auto m = random_value<ColourMatrix<double>>(1), n = random_value<ColourMatrix<double>>(2);
  const auto plain_m = std::bit_cast<oracle::Matrix>(m), plain_n = std::bit_cast<oracle::Matrix>(n);
  expect_same(m * plaqos::adjoint(n), plain_m * adjoint(plain_n));
  expect_same(plaqos::trace(m), trace(plain_m));
  expect_same(plaqos::determinant(m), determinant(plain_m));
  expect_same(plaqos::unitary_part(m), unitary_part(plain_m));
  EXPECT_EQ(norm2(reunitarised(ColourMatrix<double>{})), 0);

  const auto a = random_value<Spinor<double>>(3), b = random_value<Spinor<double>>(4);
  const Values plain_a = numbers_of(a), plain_b = numbers_of(b);
  oracle::Matrix outer;
  for (int k = 0; k < 36; ++k) {
    outer.elements[k % 9] += plain_a[k / 9 * 3 + k % 9 / 3] * std::conj(plain_b[k / 9 * 3 + k % 3]);
  }
  expect_same(plaqos::outer_product(a, b), outer);
  expect_same(plaqos::dot(b, m * a), trace(plain_m * outer));
}

TEST(AlgebraAlone, ExponentialIsThatOfAnyMatrix) {
  const auto general = random_value<ColourMatrix<double>>(1);
  for (const ColourMatrix<double>& m :
       {general, general / 100, traceless_antihermitian(general), general - adjoint(general)}) {
    const Values series =
        oracle::evolved_links(numbers_of(oracle::unit_matrix()), 1, numbers_of(m));
    EXPECT_LT(difference(numbers_of(plaqos::exponential(m)), series), 1e-13);
  }
  expect_same(cast<double>(exponential(cast<float>(general))), exponential(general), 1e-6);
}

oracle::SpinMatrix dense(Gamma gamma) {
  oracle::SpinMatrix matrix{};
  for (int k = 0; k < 16; ++k) matrix[k] = std::bit_cast<Number>(gamma(k / 4, k % 4));
  return matrix;
}

TEST(AlgebraAlone, GammaMatricesAndAllTheirProductsAreThoseOfTheChiralBasis) {
  const auto v = random_value<Spinor<double>>(1);
  const Values plain = numbers_of(v);
  std::vector<Gamma> all{Gamma::identity(), Gamma::i()};
  for (int mu = 0; mu < 4; ++mu) {
    EXPECT_EQ(dense(Gamma::along(mu)), oracle::chiral_gammas[mu]);
    for (const Gamma gamma : std::vector(all)) all.push_back(gamma * Gamma::along(mu));
  }
  EXPECT_EQ(numbers_of(Gamma::five() * v), oracle::times_gamma5(plain));
  for (const Gamma a : all) {
    const oracle::SpinMatrix matrix = dense(a);
    Values product(12);
    for (int k = 0; k < 48; ++k)
      product[k / 4] += matrix[k / 12 * 4 + k % 4] * plain[k % 4 * 3 + k / 4 % 3];
    EXPECT_EQ(numbers_of(a * v), product);
    EXPECT_EQ(numbers_of(-a * v), numbers_of(-(a * v)));
    EXPECT_EQ(std::bit_cast<Number>(trace(a)), matrix[0] + matrix[5] + matrix[10] + matrix[15]);
    EXPECT_EQ(adjoint(a) * a, Gamma::identity());
    for (const Gamma b : all) EXPECT_EQ(numbers_of(a * b * v), numbers_of(a * (b * v)));
  }
}

}  // namespace
}  // namespace plaqos::test
