#include <gtest/gtest.h>

#include "support/wilson.hpp"

namespace plaqos::test {
namespace {

using oracle::combined;

/// Each time slice of one source times `factor(t)`.
Values by_slice(Values v, int slices, const std::function<double(int)>& factor) {
  for (std::size_t i = 0; i < v.size(); ++i)
    v[i] *= factor(static_cast<int>(i * slices / v.size()));
  return v;
}

TEST(OpenQcdBoundary, IsTheOperatorRestrictedToTheInnerSlices) {
  const Lattice lattice = make_lattice({2, 2, 2, 6});
  const int slices = lattice.extents()[3];
  const GaugeField gauge = random_gauge(lattice, 1, 0.3);
  const auto inner = [&](const Values& v) {
    return by_slice(v, slices, [&](int t) { return t > 0 && t < slices - 1 ? 1 : 0; });
  };
  for (WilsonOptions options : {plain_wilson, twisted_clover, doublet}) {
    const oracle::WilsonMatrix whole({lattice.extents()}, gather(gauge), parameters_of(options));
    const auto restricted = [&](const Values& v) {
      const auto excess = [&](int t) { return t == 1 ? 0.25 : t == slices - 2 ? -0.5 : 0; };
      return combined(1, inner(whole(v)), 1, by_slice(v, slices, excess));
    };
    options.openqcd = {1.25, 0.5};
    const Wilson dirac(gauge, options);
    const Values v = inner(gather(random_field(lattice, 2, {dirac.kind()})));
    for (const Precision precision : all_precisions) {
      const FermionField in = to_field(lattice, v, {dirac.kind(), 1, Sites::all, precision});
      FermionField out = in;
      dirac.apply(out, in);
      EXPECT_LT(difference(gather(out), restricted(v)), rounding(precision));
    }
    const FermionField b = to_field(lattice, v, {dirac.kind()});
    const Values x = gather(solve(dirac, b, random_field(lattice, 3, b.shape())).solution);
    EXPECT_EQ(x, inner(x));
    EXPECT_LT(difference(restricted(x), v), 1e-9);
  }
}

TEST(OpenQcdBoundaryAlone, MultigridAndTheTraceKeepToTheInnerSlices) {
  const Lattice lattice = make_lattice({2, 2, 2, 8});
  const Wilson dirac(random_gauge(lattice, 1, 0.3),
                     {.kappa = 0.1, .openqcd = OpenQcdBoundary{2, 3}});
  const auto [x, report] =
      solve(dirac, point_source(dirac, {0, 0, 0, 1}), {.solver = Solver::multigrid});
  EXPECT_TRUE(report.converged);
  EXPECT_LT(report.iterations, 30);
  EXPECT_EQ(time_slice_norm2(x).front(), 0);
  EXPECT_EQ(time_slice_norm2(x).back(), 0);
  EXPECT_NEAR(dirac.site_trace_log(), 12 * 8 * std::log(6 * std::pow(5, 4) * 7), 1e-10);

  EXPECT_ERROR(solve(dirac, point_source(dirac, {0, 0, 0, 7})), "live on the time slices 1 to 6");
  EXPECT_ERROR(Wilson(GaugeField(make_lattice({2, 2, 2, 2})), dirac.options()), "four time slices");
}

}  // namespace
}  // namespace plaqos::test
