// Fields, halos, loops, sums and random numbers, as a user's kernels see them. nvcc allows no
// kernel lambda in a test's body, so each has a function.

#include <gtest/gtest.h>

#include <plaqos/kernels.hpp>

#include "support/support.hpp"

namespace plaqos::test {
namespace {

using oracle::Box;

/// Three bytes: no word but a single byte fits it.
using Bytes = std::array<std::uint8_t, 3>;

PLAQOS_INLINE Bytes bytes_of(const Coordinates& x) {
  return {static_cast<std::uint8_t>(x[0] + 16 * x[1]), static_cast<std::uint8_t>(x[2]),
          static_cast<std::uint8_t>(x[3])};
}

PLAQOS_INLINE Site moved(const Site& x, const Coordinates& by) {
  return x.step(0, by[0]).step(1, by[1]).step(2, by[2]).step(3, by[3]);
}

/// The global coordinates of each of this rank's sites, plus `by`, not wrapped.
std::vector<Coordinates> local_sites(const Lattice& lattice, const Coordinates& by = {}) {
  const Box local{lattice.local_extents()};
  std::vector<Coordinates> all(local.volume());
  for (int site = 0; site < local.volume(); ++site) {
    for (int mu = 0; mu < 4; ++mu)
      all[site][mu] = local.coordinates(site)[mu] + lattice.origin()[mu] + by[mu];
  }
  return all;
}

template <class T, class Reader>
std::vector<T> read_at(const Lattice& lattice, const Reader& halo, const Coordinates& by, int k) {
  const Field<T> out(lattice);
  for_each_site(
      lattice, "read", KOKKOS_LAMBDA(Site x) { out.store(x, halo(moved(x, by), k)); });
  return out.export_sites();
}

void mark_sites(const Field<Coordinates>& places, const Field<Bytes>& bytes) {
  for_each_site(
      places.lattice(), "mark", KOKKOS_LAMBDA(Site x) {
        places.store(x, 0, x.coordinates());
        places.store(x, 1, moved(x, {1, -7, 0, 30}).coordinates());
        bytes.store(x, 2, bytes_of(x.coordinates()));
      });
}

const std::vector<Coordinates> offsets{{0, 0, 0, 0},   {1, 0, 0, 0},   {0, -1, 0, 0}, {0, 0, 2, -2},
                                       {-1, 1, -1, 1}, {5, -5, 3, -4}, {-5, 2, -5, 5}};

TEST(Toolkit, HalosOfAnyTypeReachCornersAndBeyondTheNextRank) {
  const Lattice lattice = make_lattice({4, 2, 2, 4});
  const Box box{lattice.extents()};
  const Field<Coordinates> places(lattice, 2);
  const Field<Bytes> bytes(lattice, 3);
  mark_sites(places, bytes);
  const auto around = with_halo(places, 5);
  const auto bytes_around = with_halo(bytes.slice(1, 2), 5, Fetch::once);
  const auto wrapped = [&](const Coordinates& by) {
    std::vector<Coordinates> all = local_sites(lattice, by);
    for (Coordinates& x : all) x = box.coordinates(box.site(x));
    return all;
  };
  for (const Coordinates& by : offsets) {
    EXPECT_EQ(read_at<Coordinates>(lattice, around, by, 0), wrapped(by));
    EXPECT_EQ(read_at<Coordinates>(lattice, around, by, 1),
              wrapped({by[0] + 1, by[1] - 7, by[2], by[3] + 30}));
    std::vector<Bytes> expected;
    for (const Coordinates& x : wrapped(by)) expected.push_back(bytes_of(x));
    EXPECT_EQ(read_at<Bytes>(lattice, bytes_around, by, 1), expected);
  }
  EXPECT_EQ(read_at<Coordinates>(lattice, with_halo(places, {1, 0, 0, 9}), {-1, 0, 0, 9}, 0),
            wrapped({-1, 0, 0, 9}));
}

TEST(Toolkit, FermionHalosCarryTheBoundaryPhases) {
  const Lattice lattice = make_lattice({4, 2, 2, 4});
  const Box box{lattice.extents()};
  for (const FieldShape& shape :
       {FieldShape{.sources = 2}, {FermionKind::staggered, 2, Sites::odd, Precision::fixed16}}) {
    const FermionField field = random_field(lattice, 1, shape);
    const Values values = gather(field);
    for (const BoundaryPhases& boundary : {antiperiodic_time, twisted_boundary}) {
      const auto psi =
          boundary == antiperiodic_time ? with_halo(field, 5) : with_halo(field, 5, boundary);
      for (const Coordinates& by : offsets) {
        Values expected, actual;
        for (const Coordinates& y : local_sites(lattice, by)) {
          for (int c = 0; c < 3; ++c) {
            expected.push_back(boundary_factor(box, boundary, y) *
                               values[3 * (box.volume() + box.site(y)) + c]);
          }
        }
        for (const auto& v : read_at<ColourVector<double>>(lattice, psi, by, 1)) {
          for (int c = 0; c < 3; ++c) actual.emplace_back(v[c].re, v[c].im);
        }
        EXPECT_LT(difference(actual, expected), 1e-14);
      }
    }
  }
}

/// Reads three halos in one kernel.
Complex<double> stencil_sum(const Lattice& lattice, const LinkHalo& u, const LinkHalo& p,
                            const FermionHalo& psi) {
  return sum_links(
      lattice, "three halos", KOKKOS_LAMBDA(Site x, int mu) {
        const Site behind = x.step(mu, -1);
        return dot(psi.spinor(x, 0, 1),
                   p(behind, mu) * u(behind.step(3), mu) * psi.spinor(x.step(mu, 2)));
      });
}

TEST(Toolkit, AHaloFollowsItsFieldAndOutlivesIt) {
  const auto sums = [](const Lattice& lattice) {
    std::optional gauge = random_gauge(lattice, 1, 0.5);
    std::optional momenta = random_momenta(lattice, 2);
    std::optional field = random_field(lattice, 3, {FermionKind::wilson_doublet});
    const LinkHalo u = with_halo(*gauge, 1), p = with_halo(*momenta, 1);
    const FermionHalo psi = with_halo(*field, 2);
    const double before = stencil_sum(lattice, u, p, psi).re;
    evolve_links(*gauge, 0.5, *momenta);
    add_wilson_gauge_force(*momenta, 1, *gauge, 6);
    axpby(1, random_field(lattice, 4, field->shape()), 1, *field);
    const double fresh =
        stencil_sum(lattice, with_halo(*gauge, 1), with_halo(*momenta, 1), with_halo(*field, 2)).re;
    gauge.reset();
    momenta.reset();
    field.reset();
    EXPECT_EQ(stencil_sum(lattice, u, p, psi).re, fresh);
    EXPECT_GT(std::abs(fresh - before), 1);
    return Values{before, fresh};
  };
  const Lattice lattice = make_lattice({4, 2, 2, 4});
  EXPECT_LT(difference(sums(lattice), sums(Lattice(lattice.extents(), MPI_COMM_SELF))), 1e-12);
}

void shift_in_place(const Field<int>& field, Sites sites, Fetch when) {
  const auto around = with_halo(field, 1, when);
  for_each_site(
      field.lattice(), sites, "in place",
      KOKKOS_LAMBDA(Site x) { field.store(x, around(x.step(3))); });
}

void shift_in_place(GaugeField& gauge) {
  const auto u = with_halo(gauge, 1);
  const auto out = accessor(gauge);
  for_each_link(
      gauge.lattice(), "in place",
      KOKKOS_LAMBDA(Site x, int mu) { out.store(x, mu, u(x.step(3), mu)); });
}

TEST(Toolkit, AKernelWritesTheFieldOfItsHaloOnlyWithAPromise) {
  const Lattice lattice = make_lattice({2, 2, 2, 4});
  const Box box{lattice.extents()};
  std::vector<int> numbers, expected;
  for (const Coordinates& x : local_sites(lattice)) {
    numbers.push_back(box.site(x));
    expected.push_back(box.site(oracle::moved(x, 3, (x[0] + x[1] + x[2] + x[3]) % 2)));
  }
  const Field<int> field(lattice);
  field.import_sites(numbers);
  const Field<int> copy = field.clone();
  GaugeField gauge(lattice);
  EXPECT_ERROR(shift_in_place(gauge), "'in place' captures both a field and its halo");
  EXPECT_ERROR(shift_in_place(field, Sites::all, Fetch::each_loop), "captures both");
  shift_in_place(field, Sites::odd, Fetch::once);
  EXPECT_EQ(field.export_sites(), expected);
  EXPECT_EQ(copy.export_sites(), numbers);
  shift_in_place(copy, Sites::odd, Fetch::next_loop);
  EXPECT_EQ(copy.export_sites(), expected);
}

void expect_sums(const Lattice& lattice) {
  const Box box{lattice.extents()};
  const auto terms = KOKKOS_LAMBDA(Site x) {
    return std::array<Complex<double>, 2>{
        {{1.0 * x.coordinate(3), 1.0 * x.parity()}, {1.0 * x.coordinate(0), 1}}};
  };
  const int slice = box.volume() / box.extents[3];
  const auto sums = sum_time_slices(lattice, "slices", terms);
  ASSERT_EQ(std::ssize(sums), box.extents[3]);
  for (int t = 0; t < box.extents[3]; ++t) {
    const std::array<double, 4> expected{1.0 * t * slice, slice / 2.0,
                                         slice * (box.extents[0] - 1) / 2.0, 1.0 * slice};
    EXPECT_EQ((std::bit_cast<std::array<double, 4>>(sums[t])), expected);
  }
  EXPECT_EQ(sum_sites(lattice, "sites", terms)[1].im, box.volume());
  EXPECT_EQ(sum_links(
                lattice, "links", KOKKOS_LAMBDA(Site, int mu) { return 1.0 * mu; }),
            6 * box.volume());

  const GaugeField gauge = random_gauge(lattice, 1, 0.5);
  const auto u = accessor(gauge);
  const auto link = KOKKOS_LAMBDA(Site x) { return u(x, 2); };
  const auto total = std::bit_cast<oracle::Matrix>(sum_sites(lattice, "matrices", link));
  const Values links = gather(gauge);
  oracle::Matrix expected;
  for (int site = 0; site < box.volume(); ++site)
    expected = expected + oracle::matrix_at(links, 4 * site + 2);
  for (int k = 0; k < 9; ++k)
    EXPECT_LT(std::abs(total.elements[k] - expected.elements[k]), 1e-14 * box.volume());
  EXPECT_EQ(std::bit_cast<oracle::Matrix>(sum_sites(lattice, "again", link)).elements,
            total.elements);
}

TEST(Toolkit, SumsCountEverySiteOnceAndRepeat) { expect_sums(make_lattice()); }

std::vector<double> draws(const Lattice& lattice, std::uint64_t seed) {
  const RandomNumbers numbers(lattice, seed);
  const Field<double> out(lattice);
  for_each_site(
      lattice, "draw", KOKKOS_LAMBDA(Site x) { out.store(x, numbers.at(x.step(3), 5).uniform()); });
  return out.export_sites();
}

TEST(Toolkit, RandomNumbersGoByTheGlobalSite) {
  const Lattice lattice = make_lattice();
  std::vector<double> expected;
  for (const Coordinates& x : local_sites(lattice, {0, 0, 0, 1})) {
    expected.push_back(
        SiteRandom(7, detail::RandomUse::user, Box{lattice.extents()}.site(x), 5).uniform());
  }
  EXPECT_EQ(draws(lattice, 7), expected);
}

TEST(Toolkit, RefusesBadArgumentsOnEveryRank) {
  const Lattice lattice = make_lattice({2, 2, 2, 2});
  const Field<float> field(lattice, 2);
  EXPECT_ERROR(Field<int>(lattice, 0), "holds 1 to 65536 values at a site, not 0");
  EXPECT_ERROR(field.slice(1, 2), "has no 2 from number 1 on");
  EXPECT_ERROR(field.import_sites(std::vector<float>(rank() == 0 ? 1 : 2 * lattice.local_volume())),
               "the array has 1 values");
  EXPECT_ERROR(with_halo(field, -1), "sites deep, not -1");
  EXPECT_ERROR(with_halo(FermionField(lattice), 1, {1, 1, 1, 2}), "modulus 1");
  EXPECT_ERROR(with_halo(Field<float>(lattice_with_halos({2, 2, 2, 2}, 15)), 1000), "too large");
  if (ranks() == 1) return;
  EXPECT_ERROR(with_halo(field, rank()), "the same on every rank");
  EXPECT_ERROR(Field<int>(lattice, 1 + rank()), "the same on every rank");
  EXPECT_ERROR(RandomNumbers(lattice, rank()), "the same on every rank");
}

}  // namespace
}  // namespace plaqos::test
