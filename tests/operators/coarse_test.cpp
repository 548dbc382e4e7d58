// Transfers and Galerkin operators, held to the identities that define them.

#include <gtest/gtest.h>

#include <numeric>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/operators/coarse/detail/coarse_operator.hpp>

#include "support/support.hpp"

namespace plaqos::test {
namespace {

using namespace detail;

constexpr WilsonOptions twisted{
    .kappa = 0.12, .csw = 1.2, .mu = 0.2, .boundary = {1.0, {0.6, 0.8}, 1.0, -1.0}};
constexpr double single_rounding = 5e-6;

/// A field with the level that it lives on.
struct LevelField : FieldStorage {
  LevelShape shape;
};

LevelField zero_like(const LevelShape& shape, int sources) {
  return {shape.make_field("test field", sources), shape};
}

LevelField random_on(const LevelShape& shape, int sources, int first_stream = 100) {
  LevelField field = zero_like(shape, sources);
  set_random(shape, field.span, first_stream);
  return field;
}

double real_dot(const FieldSpan& x, const FieldSpan& y) {
  const Coefficients each = dot(x, y);
  return std::reduce(each.begin(), each.end()).real();
}

double distance(const LevelField& actual, const LevelField& expected) {
  const LevelField gap = zero_like(actual.shape, actual.span.sources);
  assign(gap.span, 1, actual.span, -1, expected.span);
  return std::sqrt(real_dot(gap.span, gap.span) / real_dot(expected.span, expected.span));
}

LevelField prolonged(const Transfer& p, const LevelField& x) {
  LevelField result = zero_like(p.fine(), x.span.sources);
  p.prolong(result.span, x.span);
  return result;
}

LevelField restricted(const Transfer& p, const LevelField& x) {
  LevelField result = zero_like(p.coarse(), x.span.sources);
  p.restrict(result.span, x.span);
  return result;
}

/// M x, or X⁻¹ M x.
LevelField applied(const LevelOperator& op, const LevelField& x,
                   CoarseForm form = CoarseForm::plain) {
  LevelField result = zero_like(op.shape(), x.span.sources);
  for (const Sites part : parities_in(x.span.sites)) {
    op.hop(result.span.on(part), 1, x.span.on(op.shape().other(part)), 1, x.span.on(part));
  }
  if (form == CoarseForm::plain) op.apply_site_term(detail::Power::term, result.span, result.span);
  return result;
}

/// Of a coarse field.
LevelField times_gamma5(const LevelField& x) {
  const Queue& queue = x.shape.lattice->queue;
  std::vector<Single> numbers(x.buffer.bytes() / sizeof(Single));
  copy_bytes(queue, numbers.data(), Memory::host, x.span.data, Memory::device, x.buffer.bytes());
  queue.wait();
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (i / x.shape.padded_chirality % 2 == 1) numbers[i] = -numbers[i];
  }
  LevelField result = zero_like(x.shape, x.span.sources);
  copy_bytes(queue, result.span.data, Memory::device, numbers.data(), Memory::host,
             x.buffer.bytes());
  queue.wait();
  return result;
}

Transfer random_transfer(const LevelShape& fine, const Coordinates& block, int vectors) {
  Transfer transfer(fine, block, vectors);
  transfer.set_test_vectors(random_on(fine, vectors, 0).span);
  return transfer;
}

/// The widest that divides the local extents and is no wider than `most`.
Coordinates block_within(const LevelShape& shape, Coordinates most) {
  for (int mu = 0; mu < 4; ++mu) {
    while (shape.geometry.extent[mu] % most[mu] != 0) --most[mu];
  }
  return most;
}

CoarseOperator coarsen(const LevelOperator& fine, const Transfer& p,
                       CoarseForm form = CoarseForm::plain,
                       Precision precision = Precision::float32, const SiteShift& shift = {}) {
  return {std::make_shared<CoarseLinks>(fine, p, form, precision), shift};
}

struct Finest {
  Finest(const Lattice& lattice, const WilsonOptions& options)
      : dirac(random_gauge(lattice, 1, 0.5), options),
        level(static_cast<const WilsonDirac&>(dirac.implementation())) {}

  Wilson dirac;
  WilsonLevel level;
};

void expect_isometry(const Transfer& p, int sources) {
  const LevelField x = random_on(p.coarse(), sources);
  const LevelField y = random_on(p.fine(), sources);
  EXPECT_LT(distance(restricted(p, prolonged(p, x)), x), single_rounding);
  const double size = std::sqrt(real_dot(x.span, x.span) * real_dot(y.span, y.span));
  EXPECT_NEAR(real_dot(prolonged(p, x).span, y.span), real_dot(x.span, restricted(p, y).span),
              1e-7 * size);
  // The first test vector, as `random_transfer` makes it, lies in the coarse space.
  const LevelField vector = random_on(p.fine(), 1, 0);
  EXPECT_LT(distance(prolonged(p, restricted(p, vector)), vector), single_rounding);
}

/// Coarsens once for each block, and checks each level.
void expect_galerkin(const LevelOperator& fine, std::span<const Coordinates> blocks, int vectors,
                     CoarseForm form, Precision precision = Precision::float32) {
  if (blocks.empty()) return;
  const Coordinates block = block_within(fine.shape(), blocks.front());
  SCOPED_TRACE(text("level ", fine.shape().depth, ", block ", comma_list(block)));
  const Transfer p = random_transfer(fine.shape(), block, vectors);
  const CoarseOperator coarse = coarsen(fine, p, form, precision);
  for (const int sources : {1, 5}) {
    expect_isometry(p, sources);
    const LevelField x = random_on(p.coarse(), sources);
    EXPECT_LT(distance(applied(coarse, x), restricted(p, applied(fine, prolonged(p, x), form))),
              precision == Precision::fixed16 ? 5e-5 : single_rounding);
  }
  expect_galerkin(coarse, blocks.subspan(1), vectors, form, precision);
}

TEST(Coarse, FinestLevelIsTheWilsonOperator) {
  const Finest fine(make_lattice(), twisted);
  const FieldShape shape{FermionKind::wilson, 2, Sites::all, Precision::float32};
  const FermionField x = random_field(fine.dirac.lattice(), 2, shape);
  FermionField expected = x;
  fine.dirac.apply(expected, x);
  const LevelField in = zero_like(fine.level.shape(), 2), out = zero_like(fine.level.shape(), 2);
  assign(in.span, x.span());
  assign(out.span, expected.span());
  EXPECT_LT(distance(applied(fine.level, in), out), single_rounding);
}

// Over the rank grids, coarse local extents are 1, 2 and 3, even and odd.
TEST(Coarse, OperatorIsTheGalerkinProductOnEachLevel) {
  const Finest fine(make_lattice(), twisted);
  const std::vector<Coordinates> even_odd{{2, 1, 3, 1}, {1, 1, 1, 3}, {2, 2, 1, 1}};
  const std::vector<Coordinates> odd_extents{{1, 2, 2, 3}, {2, 1, 1, 1}};
  expect_galerkin(fine.level, even_odd, 4, CoarseForm::plain);
  expect_galerkin(fine.level, even_odd, 3, CoarseForm::preconditioned, Precision::fixed16);
  expect_galerkin(fine.level, odd_extents, 3, CoarseForm::plain, Precision::fixed16);
  expect_galerkin(fine.level, odd_extents, 4, CoarseForm::preconditioned);
}

TEST(Coarse, SixteenBitTransferAgreesWithSinglePrecision) {
  const Lattice lattice = make_lattice();
  const LevelShape shape = LevelShape::finest(lattice.state());
  const Coordinates block = block_within(shape, {2, 1, 3, 1});
  const Transfer exact = random_transfer(shape, block, 5);
  Transfer rounded(shape, block, 5, Precision::fixed16);
  rounded.set_test_vectors(random_on(shape, 5, 50).span);  // to be replaced
  rounded.set_test_vectors(random_on(shape, 5, 0).span);
  const LevelField x = random_on(exact.coarse(), 1), y = random_on(shape, 1);
  const auto on_even_part = [&](const Transfer& p) {
    std::pair results{zero_like(shape, 1), zero_like(p.coarse(), 1)};
    p.prolong(results.first.span.on(Sites::even), x.span);
    p.restrict(results.second.span, y.span.on(Sites::even));
    return results;
  };
  const auto [fine, coarse] = on_even_part(rounded);
  const auto [exact_fine, exact_coarse] = on_even_part(exact);
  for (const double gap : {distance(fine, exact_fine), distance(coarse, exact_coarse)}) {
    EXPECT_LT(gap, 2e-4);
    EXPECT_GT(gap, single_rounding);
  }
  expect_isometry(rounded, 1);  // on both parts nothing is rounded
}

TEST(CoarseAlone, EveryActionAndASiteForABlock) {
  const Lattice lattice = make_lattice({2, 2, 2, 4});
  const std::vector<Coordinates> single_sites{{1, 1, 1, 1}, {1, 1, 1, 2}};
  for (const WilsonOptions& options : {WilsonOptions{.kappa = 0.12},
                                       {.kappa = 0.12, .csw = 1.2},
                                       {.kappa = 0.12, .mu = -0.2},
                                       twisted}) {
    for (const CoarseForm form : {CoarseForm::plain, CoarseForm::preconditioned}) {
      expect_galerkin(Finest(lattice, options).level, single_sites, 5, form);
    }
  }
}

TEST(CoarseAlone, InnerAndOuterSitesMakeTheWholeOperator) {
  const std::vector<Coordinates> blocks{{2, 1, 1, 1}, {1, 2, 1, 2}};
  for (const int set : {8, 9}) {
    const Finest fine(lattice_with_halos({4, 2, 2, 8}, set), twisted);
    expect_galerkin(fine.level, blocks, 4, CoarseForm::plain);
  }
}

// The largest number leaves the scratch memory on a GPU's chip.
TEST(CoarseAlone, AnyNumberOfTestVectors) {
  const Finest fine(make_lattice({2, 2, 4, 4}), twisted);
  const std::vector<Coordinates> blocks{{2, 2, 2, 2}};
  for (const int vectors : {1, 7, 24, 70}) {
    SCOPED_TRACE(vectors);
    expect_galerkin(fine.level, blocks, vectors, CoarseForm::plain);
  }
}

// One source has kernels of its own. A GPU takes 8, 4, 2 and 1 of these blocks abreast.
TEST(CoarseAlone, ABatchIsTransferredLikeEachOfItsSources) {
  const std::vector<std::tuple<Coordinates, Coordinates, int>> cases{
      {{8, 4, 4, 4}, {2, 2, 2, 4}, 12},
      {{6, 2, 6, 2}, {3, 2, 3, 2}, 9},
      {{4, 2, 2, 6}, {2, 2, 2, 2}, 24},
      {{6, 4, 2, 2}, {2, 4, 2, 2}, 48}};
  for (const auto& [extents, block, vectors] : cases) {
    const Lattice lattice = make_lattice(extents);
    const Transfer p = random_transfer(LevelShape::finest(lattice.state()), block, vectors);
    for (const int sources : {3, 12}) {
      SCOPED_TRACE(text(comma_list(extents), ", ", sources, " sources"));
      const LevelField x = random_on(p.coarse(), sources), y = random_on(p.fine(), sources);
      const auto expect_alike = [&](const LevelShape& shape, const LevelField& in,
                                    const auto& map) {
        const LevelField together = zero_like(shape, sources), apart = zero_like(shape, sources);
        map(together.span, in.span);
        for (int s = 0; s < sources; ++s) map(apart.span.slice(s, 1), in.span.slice(s, 1));
        EXPECT_LT(distance(together, apart), single_rounding);
      };
      expect_alike(p.fine(), x, [&](auto out, auto in) { p.prolong(out, in); });
      expect_alike(p.coarse(), y, [&](auto out, auto in) { p.restrict(out, in); });
      for (int hop = 0; hop < 8; ++hop) {
        expect_alike(p.coarse(), y, [&](auto out, auto in) { p.restrict(out, in, hop); });
      }
    }
  }
}

TEST(CoarseAlone, ManySitesOfTheDefaultSize) {
  if (!has_device_memory()) GTEST_SKIP() << "only a GPU has a kernel for them";
  const Finest fine(make_lattice({16, 16, 8, 16}), twisted);
  const std::vector<Coordinates> blocks{{2, 2, 2, 2}};
  expect_galerkin(fine.level, blocks, 24, CoarseForm::plain, Precision::fixed16);
}

TEST(CoarseAlone, NearlyDependentTestVectorsGiveAnIsometry) {
  const Lattice lattice = make_lattice({4, 4, 4, 4});
  const LevelShape shape = LevelShape::finest(lattice.state());
  const LevelField vectors = random_on(shape, 8, 0);
  for (int k = 1; k < 8; ++k) {
    const FieldSpan vector = vectors.span.slice(k, 1);
    assign(vector, std::pow(0.1, k), vector, 1, vectors.span.slice(0, 1));
  }
  Transfer transfer(shape, {2, 2, 2, 2}, 8);
  transfer.set_test_vectors(vectors.span);
  expect_isometry(transfer, 1);
}

TEST(Coarse, DynamicInverseGivesTheOperatorOfTheStoredOne) {
  const Lattice lattice = make_lattice();
  const auto result_with = [&](CloverInverse inverse) {
    WilsonOptions options = twisted;
    options.clover_inverse = inverse;
    const Finest fine(lattice, options);
    const LevelShape& shape = fine.level.shape();
    const Transfer p = random_transfer(shape, block_within(shape, {2, 2, 3, 3}), 4);
    return applied(coarsen(fine.level, p, CoarseForm::preconditioned), random_on(p.coarse(), 1));
  };
  EXPECT_LT(distance(result_with(CloverInverse::dynamic), result_with(CloverInverse::stored)),
            single_rounding);
}

TEST(Coarse, ShiftsAreMassesAndKeepGamma5Hermiticity) {
  const Lattice lattice = make_lattice();
  const Finest fine(lattice, twisted);
  const LevelShape& shape = fine.level.shape();
  const Transfer p = random_transfer(shape, block_within(shape, {2, 1, 3, 3}), 6);
  const auto links =
      std::make_shared<CoarseLinks>(fine.level, p, CoarseForm::plain, Precision::float32);
  const CoarseOperator plus(links, {}), minus(links, {.mu = -2 * twisted.mu});

  // M(mu)† = gamma_5 M(-mu) gamma_5, on this level and on the next.
  const auto expect_adjoint = [](const CoarseOperator& a, const CoarseOperator& b) {
    const LevelField x = random_on(a.shape(), 1, 1), y = random_on(a.shape(), 1, 2);
    EXPECT_NEAR(real_dot(x.span, applied(a, y).span),
                real_dot(times_gamma5(applied(b, times_gamma5(x))).span, y.span),
                single_rounding * real_dot(x.span, x.span));
  };
  expect_adjoint(plus, minus);
  const Transfer q = random_transfer(p.coarse(), block_within(p.coarse(), {1, 2, 1, 2}), 4);
  expect_adjoint(coarsen(plus, q), coarsen(minus, q));

  WilsonOptions other = twisted;
  other.kappa = 0.1;
  other.mu = -0.1;
  const LevelField x = random_on(p.coarse(), 1);
  const CoarseOperator shifted(links,
                               {0.5 / other.kappa - 0.5 / twisted.kappa, other.mu - twisted.mu});
  EXPECT_LT(distance(applied(shifted, x), applied(coarsen(Finest(lattice, other).level, p), x)),
            single_rounding);
}

}  // namespace
}  // namespace plaqos::test
