// The same four mistakes, made at each door of the library.

#include <gtest/gtest.h>

#include "support/support.hpp"

namespace plaqos::test {
namespace {

using Call = std::function<void(FermionField& out, const FermionField& in)>;

struct Door {
  std::string name;
  FermionKind kind;
  Sites out_sites, in_sites;
  Call call;
};

std::vector<Door> operator_doors(const Lattice& lattice) {
  using enum Sites;
  const GaugeField gauge(lattice);
  const Hisq hisq(gauge, {.mass = 1});
  const Wilson wilson(gauge, {.csw = 1});
  const CustomOperator custom(
      lattice, [](FermionField& out, const FermionField& in) { copy(out, in); }, {.sites = even});
  std::vector<Door> doors{
      {"staggered hop", hisq.kind(), odd, even, [=](auto& out, auto& in) { hisq.hop(out, in); }},
      {"hop_axpy", hisq.kind(), odd, even,
       [=](auto& out, auto& in) { hisq.hop_axpy(out, 1, in, out); }},
      {"Wilson hop", wilson.kind(), odd, even, [=](auto& out, auto& in) { wilson.hop(out, in); }},
      {"site term", wilson.kind(), odd, odd,
       [=](auto& out, auto& in) { wilson.apply_site_term(out, in); }},
      {"site inverse", wilson.kind(), odd, odd,
       [=](auto& out, auto& in) { wilson.apply_site_inverse(out, in); }}};
  for (const DiracOperator& m :
       std::vector<DiracOperator>{hisq, wilson, custom, Preconditioned(hisq, hisq)}) {
    doors.push_back({"apply", m.kind(), all, all, [=](auto& out, auto& in) { m.apply(out, in); }});
    doors.push_back(
        {"Schur form", m.kind(), even, even, [=](auto& out, auto& in) { m.apply_schur(out, in); }});
  }
  return doors;
}

TEST(WrongUse, AnOperatorNamesTheMistakeAndLeavesItsOutput) {
  const Lattice lattice = make_lattice({2, 2, 2, 2});
  const Lattice other = make_lattice({2, 2, 2, 14});
  for (const Door& door : operator_doors(lattice)) {
    SCOPED_TRACE(door.name);
    const FieldShape in_shape{door.kind, 1, door.in_sites}, out_shape{door.kind, 1, door.out_sites};
    FermionField out = random_field(lattice, 1, out_shape), far_out(other, out_shape);
    const FermionField in = random_field(lattice, 2, in_shape), far_in(other, in_shape);
    const Values before = out.export_sites();

    EXPECT_ERROR(door.call(out, far_in), "different lattices");
    EXPECT_ERROR(door.call(far_out, in), "different lattices");
    EXPECT_ERROR(door.call(far_out, far_in), "different lattices");
    const Sites wrong = door.in_sites == Sites::odd ? Sites::even : Sites::odd;
    EXPECT_ERROR(door.call(out, FermionField(lattice, {door.kind, 1, wrong})), "must cover");
    EXPECT_ERROR(door.call(out, out), "cannot be its input");
    EXPECT_EQ(out.export_sites(), before);
    EXPECT_EQ(error_of([&] { door.call(out, in); }), "no error");
  }
}

TEST(WrongUse, AlgebraAndSolvesNameTheMistake) {
  const Lattice lattice = make_lattice({2, 2, 2, 2});
  const Staggered dirac(GaugeField(lattice), {.mass = 1});
  FermionField even(lattice, {.sites = Sites::even});
  const FermionField odd(lattice, {.sites = Sites::odd});
  const FermionField far(make_lattice({2, 2, 2, 14}), {.sites = Sites::even});
  for (const Call& call : std::vector<Call>{[](auto&y, auto&x) { dot(x, y); },
                                            [](auto&y, auto&x) { axpby(1, x, 1, y); },
                                            [](auto&y, auto&x) { copy(y, x); }}) {
    EXPECT_ERROR(call(even, far), "different lattices");
    EXPECT_ERROR(call(even, odd), "must cover odd sites");
  }
  EXPECT_ERROR(solve(dirac, far), "the operator and the source are on different lattices");
  EXPECT_ERROR(solve(dirac, even, far), "the source and the guess are on different lattices");
}

TEST(WrongUse, TooLittleMemoryNamesTheFieldAndItsBytes) {
  const Lattice large({64, 64, 64, 192}, MPI_COMM_WORLD, options_for({64, 64, 64, 192}));
  const std::int64_t bytes = large.local_volume() * 65536 * 24 * 16;
  EXPECT_ERROR(
      FermionField(large, {FermionKind::wilson_doublet, 65536}),
      "out of memory: cannot allocate " + std::to_string(bytes) + " bytes for fermion field");
  // The device is as usable as before.
  EXPECT_DOUBLE_EQ(plaquette(GaugeField(make_lattice())), 1);
}

// NOLINTBEGIN(bugprone-use-after-move)
TEST(WrongUse, AFieldThatWasMovedFromThrowsUntilItIsAssigned) {
  const Lattice lattice = make_lattice({2, 2, 2, 2});
  GaugeField gauge(lattice);
  const GaugeField links = std::move(gauge);
  EXPECT_ERROR(plaquette(gauge), "moved from");
  EXPECT_ERROR(GaugeField(gauge), "moved from");
  FermionField field = random_field(lattice, 1);
  const FermionField kept = std::move(field);
  EXPECT_ERROR(Staggered(links, {}).apply(field, FermionField(lattice)), "moved from");
  field = kept;
  EXPECT_EQ(norm2(field), norm2(random_field(lattice, 1)));
}
// NOLINTEND(bugprone-use-after-move)

TEST(WrongUse, AnOperatorOverwrittenThroughItsBaseThrows) {
  const GaugeField gauge(make_lattice({2, 2, 2, 2}));
  Staggered dirac(gauge, {});
  static_cast<DiracOperator&>(dirac) = Wilson(gauge, {.kappa = 0.1});
  EXPECT_ERROR(dirac.mass(), "another class");
}

TEST(WrongUse, RanksThatDisagreeAllThrow) {
  if (ranks() == 1) GTEST_SKIP() << "needs several ranks";
  const GaugeField gauge(make_lattice({2, 2, 2, 2}));
  const bool first = rank() == 0;
  EXPECT_ERROR(FermionField(gauge.lattice(), {.sites = first ? Sites::even : Sites::all}), "shape");
  EXPECT_ERROR(Staggered(gauge, {.link_format = first ? LinkFormat::reals18 : LinkFormat::reals8}),
               "link format");
  const Staggered dirac(gauge, {.mass = 1});
  const FermionField in = random_field(gauge.lattice(), 1), two(gauge.lattice(), {.sources = 2});
  FermionField out = in;
  const Dagger dagger = first ? Dagger::yes : Dagger::no;
  EXPECT_ERROR(dirac.apply(out, in, dagger), "Dagger");
  EXPECT_ERROR(dirac.hop(out, in, dagger), "Dagger");
  EXPECT_ERROR(dirac.apply(out, first ? in : two), "hold 1 and 2 sources");
  EXPECT_ERROR(solve(dirac, first ? in : two), "the shape of the source");
  EXPECT_ERROR((axpby(first ? 1 : 2, in, 0, out), norm2(out)),
               "the coefficients of axpby must be the same");
  GaugeField chain = gauge;
  HeatBathOptions options{.sweeps = 2};
  if (first) options.progress = [](int) { throw Error("the caller gave up"); };
  EXPECT_ERROR(heat_bath(chain, options), "the caller gave up");
}

TEST(WrongUse, FieldsOfAnEqualLatticeMayComeAndGo) {
  const Staggered dirac(GaugeField(make_lattice({2, 2, 2, 2})), {.mass = 0.1});
  std::array<double, 2> sizes{};
  for (double& size : sizes) {
    const FermionField in = random_field(make_lattice({2, 2, 2, 2}), 1, {.sites = Sites::even});
    FermionField out = in;
    dirac.apply_schur(out, in);
    size = norm2(out)[0];
  }
  EXPECT_GT(sizes[0], 0);
  EXPECT_EQ(sizes[0], sizes[1]);
}

}  // namespace
}  // namespace plaqos::test
