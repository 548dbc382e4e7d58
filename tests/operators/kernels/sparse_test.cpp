#include <gtest/gtest.h>

#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>
#include <plaqos/fields/kokkos_views.hpp>
#include <plaqos/operators/kokkos_sparse.hpp>

#include "support/support.hpp"

namespace plaqos::test {
namespace {

using Complex = Kokkos::complex<double>;
using Vector = Kokkos::View<Complex*>;

/// Compares spmv with the operator, and returns the mean length of a row.
double checked_row_length(const DiracOperator& dirac, Sites sites = Sites::all) {
  const SparseMatrix matrix = to_crs_matrix(dirac, sites);
  const FermionField in = random_field(dirac.lattice(), 5, {dirac.kind(), 1, sites});
  FermionField expected = in, actual = in;
  sites == Sites::all ? dirac.apply(expected, in) : dirac.apply_schur(expected, in);

  const Vector x("x", matrix.numCols()), y("y", matrix.numRows());
  const auto by_site = [&](const Vector& v) {
    const int components = components_of(dirac.kind()), spins = std::min(components, 4);
    return Kokkos::View<Complex****, Kokkos::LayoutRight>(v.data(), v.size() / 3 / components,
                                                          components / spins, spins, 3);
  };
  export_view(by_site(x), in);
  KokkosSparse::spmv("N", Complex(1), matrix, x, Complex(0), y);
  import_view(actual, by_site(y));
  EXPECT_LT(difference(actual.export_sites(), expected.export_sites()), 1e-14);
  return static_cast<double>(matrix.nnz()) / matrix.numRows();
}

TEST(SparseAlone, SpmvAppliesEachOperatorAndHoldsNoNeedlessEntry) {
  const GaugeField gauge = random_gauge(make_lattice({8, 4, 4, 10}), 1, 0.5);
  EXPECT_EQ(checked_row_length(Staggered(gauge, {.boundary = twisted_boundary})), 1 + 8 * 3);
  // Across an extent of 4, three steps one way are one step the other way.
  EXPECT_EQ(checked_row_length(Hisq(gauge, {.mass = 0.1, .boundary = twisted_boundary})),
            1 + 12 * 3);

  const GaugeField small = random_gauge(make_lattice({4, 4, 4, 6}), 1, 0.5);
  EXPECT_EQ(checked_row_length(Wilson(small, {.boundary = twisted_boundary})), 1 + 8 * 6);
  EXPECT_EQ(checked_row_length(Wilson(small, {.csw = 1, .mu = 0.1})), 6 + 8 * 6);
  EXPECT_EQ(checked_row_length(Wilson(small, {.csw = 1, .mu = 0.1, .epsilon = 0.2})), 7 + 8 * 6);
}

TEST(SparseAlone, SchurFormsAndShortExtents) {
  const GaugeField gauge = random_gauge(make_lattice({6, 2, 2, 8}), 1, 0.5);
  for (const Sites sites : {Sites::all, Sites::even, Sites::odd}) {
    checked_row_length(Hisq(gauge, {.mass = 0.1}), sites);
    checked_row_length(Wilson(gauge, {.csw = 1, .mu = 0.1}), sites);
  }
}

TEST(SparseAlone, OtherIndexTypesGiveSortedRowsOrARefusal) {
  using Short =
      KokkosSparse::CrsMatrix<Kokkos::complex<float>, short,
                              Kokkos::DefaultHostExecutionSpace::device_type, void, short>;
  const auto export_on = [](const Coordinates& extents) {
    return to_crs_matrix<Short>(Staggered(GaugeField(make_lattice(extents)), {.mass = 0.25}));
  };
  const Short matrix = export_on({4, 4, 4, 4});
  for (short row = 0; row < matrix.numRows(); ++row) {
    const auto entries = matrix.rowConst(row);
    ASSERT_EQ(entries.length, 9);
    for (short k = 0; k < 9; ++k) {
      EXPECT_TRUE(k == 0 || entries.colidx(k - 1) < entries.colidx(k));
      EXPECT_NEAR(Kokkos::abs(entries.value(k)), entries.colidx(k) == row ? 0.5 : 1, 1e-7);
    }
  }
  EXPECT_ERROR(export_on({8, 8, 8, 8}), "entries, but its index type counts only to 32767");
  EXPECT_ERROR(export_on({12, 10, 10, 10}), "36000 rows");
}

TEST(SparseAlone, ACustomOperatorIsExportedOnlyIfItIsSparseAndLinear) {
  const Lattice lattice = make_lattice({6, 6, 6, 6});
  const Staggered dirac(random_gauge(lattice, 1, 0.5), {.mass = 0.1});
  const CustomOperator square(lattice, [&](FermionField& out, const FermionField& in) {
    FermionField between = in;
    dirac.apply(between, in);
    dirac.apply(out, between);
  });
  checked_row_length(square);

  const CustomOperator dense(lattice, [](FermionField& out, const FermionField& in) {
    out = random_field(in.lattice(), 1, in.shape());
  });
  EXPECT_ERROR(to_crs_matrix(dense), "joins a site to 1295 others");
  const CustomOperator normalising(lattice, [](FermionField& out, const FermionField& in) {
    axpby(1 / std::sqrt(norm2(in)[0]), in, 0, out);
  });
  EXPECT_ERROR(to_crs_matrix(normalising), "it is not linear");
}

TEST(Sparse, NeedsOneRank) {
  const Staggered dirac(GaugeField(make_lattice({2, 2, 2, 2})), {.mass = 1});
  if (ranks() > 1) {
    EXPECT_ERROR(to_crs_matrix(dirac), "needs a lattice on one rank");
  } else {
    checked_row_length(dirac);
  }
}

}  // namespace
}  // namespace plaqos::test
