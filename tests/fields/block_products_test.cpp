#include <gtest/gtest.h>

#include <plaqos/fields/detail/time_slices.hpp>

#include "support/support.hpp"

namespace plaqos::test {
namespace {

using oracle::combined;

Values plain_gram(const Values& x, int x_sources, const Values& y, int y_sources) {
  const std::size_t length = x.size() / x_sources;
  Values products(x_sources * y_sources);
  for (std::size_t k = 0; k < products.size(); ++k) {
    for (std::size_t i = 0; i < length; ++i) {
      products[k] += std::conj(x[k / y_sources * length + i]) * y[k % y_sources * length + i];
    }
  }
  return products;
}

Values plain_combinations(Values y, const Values& x, int x_sources, const Values& a) {
  const std::size_t length = x.size() / x_sources, y_sources = y.size() / length;
  for (std::size_t k = 0; k < a.size(); ++k) {
    for (std::size_t i = 0; i < length; ++i) {
      y[k % y_sources * length + i] += x[k / y_sources * length + i] * a[k];
    }
  }
  return y;
}

void expect_block_products(const Lattice& lattice, const FieldShape& left,
                           const FieldShape& right) {
  const FermionField x = random_field(lattice, 1, left);
  FermionField y = random_field(lattice, 2, right);
  const Values xs = gather(x), ys = gather(y);
  const bool is_double =
      left.precision == Precision::float64 || right.precision == Precision::float64;
  const Values products = gram(x, y);
  EXPECT_LT(difference(products, plain_gram(xs, left.sources, ys, right.sources)),
            rounding(is_double ? Precision::float64 : Precision::float32));
  EXPECT_EQ(gram(x, y), products);

  const Values a = oracle::random_numbers(left.sources * right.sources, 3);
  add_combinations(y, x, a);
  EXPECT_LT(difference(gather(y), plain_combinations(ys, xs, left.sources, a)),
            rounding(right.precision));
}

TEST(BlockProducts, MatchPlainSumsInEveryPairOfPrecisions) {
  const Lattice lattice = make_lattice({4, 2, 2, 6});
  for (const Precision left : all_precisions) {
    for (const Precision right : all_precisions) {
      expect_block_products(lattice, {.sources = 7, .precision = left},
                            {.sources = 14, .precision = right});
    }
  }
}

TEST(BlockProductsAlone, TakeAnyCountsKindsAndSites) {
  const Lattice lattice = make_lattice({2, 2, 2, 4});
  for (const auto& [left, right] : {std::pair{1, 1}, {1, 17}, {41, 3}, {300, 260}}) {
    for (const Precision precision : {Precision::float64, Precision::float32}) {
      const FermionKind kind = left < 100 ? FermionKind::wilson : FermionKind::staggered;
      expect_block_products(lattice, {kind, left, Sites::odd, precision},
                            {kind, right, Sites::odd, precision});
    }
  }
}

TEST(BlockProductsAlone, LongSingleVectorsKeepTheirDigits) {
  // So many sources leave few chunks, each of several runs.
  const Lattice lattice = make_lattice({8, 8, 8, 8});
  const FermionField x =
      random_field(lattice, 1, {.sources = 2048, .precision = Precision::float32});
  const Values products = gram(x, sources_of(x, 2047));
  EXPECT_NEAR(products.back().real() / norm2(sources_of(x, 2047))[0], 1, 1e-7);
  EXPECT_LT(std::abs(products[5] - dot(sources_of(x, 5), sources_of(x, 2047))[0]),
            1e-8 * products.back().real());
}

TEST(BlockProducts, WrongUseIsNamed) {
  const Lattice lattice = make_lattice({2, 2, 2, 2});
  FermionField x = random_field(lattice, 1, {.sources = 3}), y(lattice, {.sources = 2});
  EXPECT_ERROR(add_combinations(y, x, Values(5)), "has 5 numbers");
  EXPECT_ERROR(add_combinations(y, x, Values(6, NAN)), "finite");
  EXPECT_ERROR(add_combinations(sources_of(x, 2), x, Values(3)), "cannot be its input");
  EXPECT_ERROR(gram(x, FermionField(lattice, {FermionKind::wilson})), "different kinds");
}

TEST(SumsAlone, TakeMoreResultsThanOneLaunchHolds) {
  const Lattice lattice = make_lattice({2, 2, 2, 2});
  const FermionField x = random_field(lattice, 1, {.sources = 40'000, .sites = Sites::even});
  const Values products = dot(x, x), xs = gather(x);
  for (const std::size_t s : {0, 32'767, 32'768, 39'999}) {
    const double norm = oracle::norm({xs.begin() + 48 * s, xs.begin() + 48 * (s + 1)});
    EXPECT_NEAR(products[s].real(), norm * norm, 1e-12);
  }
}

TEST(TimeSlices, AreScaledAndMeasuredFarBelowTheRangeOfTheirSquares) {
  const Lattice lattice = make_lattice();
  const std::size_t slices = lattice.extents()[3];
  for (const Sites sites : {Sites::all, Sites::odd}) {
    const FermionField x = random_field(lattice, 1, {FermionKind::wilson, 2, sites});
    const Values xs = gather(x);
    std::vector<double> factors(2 * slices);
    for (std::size_t i = 0; i < factors.size(); ++i) factors[i] = std::pow(1e-70, i % 5);
    detail::scale_slices(x.span(), factors);
    const std::vector<double> norms = detail::slice_norms(x.span());
    const std::size_t length = xs.size() / factors.size();
    for (std::size_t i = 0; i < factors.size(); ++i) {
      const double before = oracle::norm({xs.begin() + i * length, xs.begin() + (i + 1) * length});
      EXPECT_NEAR(norms[i] / factors[i] / before, 1, 1e-14);
    }
  }
}

TEST(Sources, AViewIsTheFieldInPlaceAndACopyOfItIsNot) {
  const Lattice lattice = make_lattice({2, 2, 2, 2});
  FermionField x = random_field(lattice, 1, {.sources = 4});
  const Values before = gather(x);
  const std::size_t length = before.size() / 4;
  const auto source = [&](const Values& all, int s) {
    return Values(all.begin() + s * length, all.begin() + (s + 1) * length);
  };
  const FermionField kept = sources_of(x, 1);
  axpby(2, sources_of(x, 0), 1, sources_of(x, 1));
  sources_of(x, 2) = kept;
  const Staggered dirac(GaugeField(lattice), {.mass = 1});
  dirac.apply(sources_of(x, 3), sources_of(std::as_const(x), 0));
  FermionField image = kept;
  dirac.apply(image, to_field(lattice, source(before, 0)));

  EXPECT_EQ(gather(kept), source(before, 1));
  EXPECT_EQ(source(gather(x), 0), source(before, 0));
  EXPECT_LT(difference(source(gather(x), 1), combined(2, source(before, 0), 1, source(before, 1))),
            1e-15);
  EXPECT_EQ(source(gather(x), 2), source(before, 1));
  EXPECT_EQ(source(gather(x), 3), gather(image));
  EXPECT_EQ(gather(join(sources_of(x, 0, 3), image)), gather(x));
  EXPECT_EQ(gather(join(std::vector{kept, image})), gather(FermionField(sources_of(x, 2, 2))));

  static_assert(!std::convertible_to<Sources<const FermionField>, FermionField&>);
  EXPECT_ERROR(sources_of(x, 3, 2), "has no 2 from number 3 on");
  EXPECT_ERROR(copy(sources_of(x, 0, 2), sources_of(x, 1, 2)), "overlap in part");
  EXPECT_ERROR(dirac.apply(sources_of(x, 0, 2), sources_of(x, 1, 2)), "cannot be its input");
  EXPECT_ERROR(sources_of(x, 0, 2) = kept, "hold 2 and 1 sources");
  EXPECT_ERROR(join(x, FermionField(lattice, {.sites = Sites::odd})), "must cover all sites");
}

}  // namespace
}  // namespace plaqos::test
