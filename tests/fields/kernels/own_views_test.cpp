#include <gtest/gtest.h>

#include <plaqos/fields/kokkos_accessors.hpp>
#include <plaqos/fields/kokkos_views.hpp>

#include "support/support.hpp"

namespace plaqos::test {
namespace {

using enum SiteNumbering;
using Complex = Kokkos::complex<double>;
using Kokkos::LayoutLeft;

template <class View>
concept Exportable = requires(View view, FermionField field) {
  export_view(view, field);
};
template <class Field>
concept Accessible = requires {
  accessor(std::declval<Field>());
};
template <class Field>
concept Storable = requires(Field& field) {
  accessor(field).store(0, 0, 0, ColourArray{});
};
static_assert(Exportable<Kokkos::View<Complex**>> && !Exportable<Kokkos::View<const Complex**>> &&
              !Exportable<Kokkos::View<double**>> && !Exportable<Values>);
static_assert(Accessible<GaugeField&> && !Accessible<GaugeField> && !Accessible<FermionField>);
static_assert(Storable<FermionField> && !Storable<const FermionField>);

/// The numbers of a View with its last index running fastest, whatever its layout.
template <class View>
Values contents(const View& view) {
  Kokkos::fence();
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  Values values(host.size());
  for (std::size_t k = 0; k < values.size(); ++k) {
    std::size_t rest = k, place = 0;
    for (int axis = View::rank - 1; axis >= 0; --axis) {
      place += rest % host.extent(axis) * host.stride(axis);
      rest /= host.extent(axis);
    }
    values[k] = {host.data()[place].real(), host.data()[place].imag()};
  }
  return values;
}

/// Of a local array with `blocks` runs of sites: those of each parity in `parities`, in turn.
Values by_parity(const Lattice& lattice, const Values& values, int blocks,
                 const std::vector<int>& parities) {
  const oracle::Box box{lattice.local_extents()};
  const std::size_t width = values.size() / blocks / box.volume();
  Values sorted;
  for (int block = 0; block < blocks; ++block) {
    for (const int parity : parities) {
      for (int site = 0; site < box.volume(); ++site) {
        int sum = 0;
        for (int mu = 0; mu < 4; ++mu) sum += box.coordinates(site)[mu] + lattice.origin()[mu];
        const auto first = values.begin() + (block * box.volume() + site) * width;
        if (sum % 2 == parity) sorted.insert(sorted.end(), first, first + width);
      }
    }
  }
  return sorted;
}

/// The field must come out as `expected`, and go back into `blank` as it was.
template <class View, class Field, class... Options>
void expect_round_trip(const View& view, const Field& field, Field blank, const Values& expected,
                       double tolerance, Options... options) {
  Kokkos::deep_copy(view, typename View::value_type(NAN, NAN));
  export_view(view, field, options...);
  EXPECT_LE(difference(contents(view), expected), tolerance);
  import_view(blank, typename View::const_type(view), options...);
  EXPECT_LE(difference(blank.export_sites(), field.export_sites()), tolerance);
}

TEST(Views, FermionsInEachLayoutSpaceAndNumbering) {
  const Lattice lattice = make_lattice();
  const auto [nx, ny, nz, nt] = lattice.local_extents();
  const int sites = nx * ny * nz * nt;
  const auto check = [&](const auto& view, const FieldShape& shape, SiteNumbering numbering,
                         const std::vector<int>& parities, double tolerance) {
    const FermionField field = random_field(lattice, 1, shape);
    const Values values = field.export_sites();
    expect_round_trip(
        view, field, FermionField(lattice, shape),
        parities.empty() ? values : by_parity(lattice, values, shape.sources, parities), tolerance,
        numbering);
  };
  using enum FermionKind;
  const Kokkos::View<Complex**, Kokkos::LayoutRight> vectors("", sites, 3);
  check(vectors, {}, lexicographic, {}, 0);
  check(vectors, {.precision = Precision::fixed16}, even_odd, {0, 1}, 1e-6);
  check(vectors, {.sites = Sites::odd}, lexicographic, {}, 0);
  check(Kokkos::View<Complex**, Kokkos::LayoutRight>("", sites / 2, 3), {.sites = Sites::odd},
        even_odd, {1}, 0);
  check(Kokkos::View<Kokkos::complex<float>*****, LayoutLeft>("", 2, sites, 2, 4, 3),
        {wilson_doublet, 2}, even_odd, {0, 1}, 1e-7);
  const Kokkos::View<std::complex<double>*******, LayoutLeft, Kokkos::HostSpace> on_host(
      "", 13, nt, nz, ny, nx, 4, 3);
  check(on_host, {wilson, 13, Sites::all, Precision::float32}, lexicographic, {}, 0);
}

TEST(Views, LinksAndMomenta) {
  const Lattice lattice = make_lattice();
  const Kokkos::View<Complex* [4][3][3], LayoutLeft> view("", lattice.local_volume());
  const GaugeField gauge = random_gauge(lattice, 1, 1);
  expect_round_trip(view, gauge, GaugeField(lattice), gauge.export_sites(), 0);
  expect_round_trip(Kokkos::create_mirror_view(view), gauge, GaugeField(lattice),
                    by_parity(lattice, gauge.export_sites(), 1, {0, 1}), 0, even_odd);

  MomentumField momenta = random_momenta(lattice, 2);
  const Values before = momenta.export_sites();
  expect_round_trip(view, momenta, MomentumField(lattice), before, 0);
  export_view(view, gauge);
  EXPECT_ERROR(import_view(momenta, view), "traceless and anti-Hermitian");
  EXPECT_EQ(momenta.export_sites(), before);
}

TEST(Views, AStridedPartLeavesTheRestAndTakesAnyGammaBasis) {
  const Lattice lattice = make_lattice({2, 2, 2, 2});
  const FermionField field = random_field(lattice, 1, {FermionKind::wilson});
  for (const GammaBasis basis : {GammaBasis::degrand_rossi, GammaBasis::non_relativistic}) {
    const Kokkos::View<Complex****, Kokkos::LayoutRight> pairs("", lattice.local_volume(), 4, 3, 2);
    const auto second = Kokkos::subview(pairs, Kokkos::ALL, Kokkos::ALL, Kokkos::ALL, 1);
    export_view(second, field, lexicographic, basis);
    Values expected;
    for (const auto value : export_spinors(field, basis))
      expected.insert(expected.end(), {0, value});
    EXPECT_LT(difference(contents(pairs), expected), 1e-15);

    FermionField back(lattice, field.shape());
    import_view(back, second, lexicographic, basis);
    EXPECT_LT(difference(back.export_sites(), field.export_sites()), 1e-15);
  }
}

// Without a GPU every View is within reach of kernels, so this names the other way itself.
TEST(ViewsAlone, MemoryOfTheHostAloneGoesInPieces) {
  const Lattice lattice = make_lattice({12, 10, 10, 10});
  const auto on_host = [&](Values& values, const std::vector<std::int64_t>& extents) {
    detail::StridedArray array{
        values.data(), Precision::float64, detail::Memory::host, even_odd, {}};
    std::int64_t stride = std::ssize(values);
    for (const std::int64_t extent : extents) array.axes.push_back({extent, stride /= extent});
    return array;
  };
  const FermionField field = random_field(lattice, 1, {FermionKind::wilson_doublet, 2, Sites::odd});
  const GammaBasis basis = GammaBasis::degrand_rossi;
  Values spinors(24 * lattice.volume(), NAN);
  const auto spinor_array = on_host(spinors, {2, lattice.volume() / 2, 2, 4, 3});
  detail::export_array(spinor_array, field, basis);
  EXPECT_TRUE(spinors == by_parity(lattice, export_spinors(field, basis), 2, {1}));
  FermionField back(lattice, field.shape());
  detail::import_array(back, spinor_array, basis);
  EXPECT_TRUE(back.export_sites() == field.export_sites());

  const GaugeField gauge = random_gauge(lattice, 1, 1);
  Values links(36 * lattice.volume(), NAN);
  detail::export_array(on_host(links, {lattice.volume(), 4, 3, 3}), gauge.links());
  EXPECT_TRUE(links == by_parity(lattice, gauge.export_sites(), 1, {0, 1}));
  GaugeField again(lattice);
  detail::import_array(again, on_host(links, {lattice.volume(), 4, 3, 3}));
  EXPECT_TRUE(again.export_sites() == gauge.export_sites());
}

TEST(Views, WrongExtentsOnOneRankAreNamedOnAll) {
  const Lattice lattice = make_lattice({2, 2, 2, 2});
  const auto sites = lattice.local_volume();
  FermionField field = random_field(lattice, 1);
  const Values before = field.export_sites();
  using Vectors = Kokkos::View<Complex**, Kokkos::LayoutRight>;
  EXPECT_ERROR(import_view(field, Vectors("", sites, rank() == ranks() - 1 ? 4 : 3)),
               ", 4), but this rank's part of the field is (" + std::to_string(sites) + ", 3)");
  EXPECT_ERROR(export_view(Vectors("", sites / 2, 3), field), "the View has extents");
  EXPECT_ERROR(import_view(field, Vectors()), "extents (0, 0)");
  EXPECT_ERROR(import_view(field, Vectors("", sites, 3), even_odd, GammaBasis::degrand_rossi),
               "has no spin");
  EXPECT_EQ(field.export_sites(), before);
}

/// Spin 2 of `out` becomes (t + 1) U_y† times spin 3 of source 1 of `in`, and U_z becomes U_y.
void own_kernel(FermionField& out, GaugeField& gauge, const FermionField& in) {
  const auto result = accessor(out);
  const auto psi = accessor(in);
  const auto u = accessor(gauge);
  const SiteMap map(in.lattice());
  Kokkos::parallel_for(
      "own_kernel", each_site(in.lattice()), KOKKOS_LAMBDA(int site) {
        const LinkArray link = u.load(site, 1);
        const ColourArray v = psi.load(1, site, 3);
        ColourArray sum{};
        for (int k = 0; k < 9; ++k) {
          sum[k % 3] += (map.coordinates(site)[3] + 1.0) * conj(link[k / 3][k % 3]) * v[k / 3];
        }
        result.store(0, site, 2, sum);
        u.store(site, 2, link);
      });
}

TEST(Accessors, TheCallersKernelReadsAndWritesEveryShape) {
  const Lattice lattice = make_lattice();
  const oracle::Box box{lattice.extents()};
  Values links = oracle::random_su3(4 * box.volume(), 1);
  GaugeField gauge = to_gauge(lattice, links);
  for (const Precision precision : all_precisions) {
    for (const auto& [to, from] : {std::pair{Sites::all, Sites::even}, {Sites::odd, Sites::all}}) {
      const FermionField in = random_field(lattice, 2, {FermionKind::wilson, 2, from, precision});
      FermionField out(lattice, {FermionKind::wilson, 1, to, precision});
      own_kernel(out, gauge, in);

      const Values psi = gather(in);
      Values expected(12 * box.volume());
      for (int site = 0; site < box.volume(); ++site) {
        const oracle::Matrix link = oracle::matrix_at(links, 4 * site + 1);
        for (int k = 0; k < 9; ++k) {
          expected[12 * site + 6 + k % 3] += (box.coordinates(site)[3] + 1.0) *
                                             std::conj(link(k / 3, k % 3)) *
                                             psi[12 * (box.volume() + site) + 9 + k / 3];
        }
        oracle::set_matrix(links, 4 * site + 2, link);
      }
      if (to == Sites::odd) expected = oracle::on_parity(box, expected, 1, 4);
      EXPECT_LT(difference(gather(out), expected), rounding(precision));
    }
  }
  EXPECT_EQ(gather(gauge), links);
  EXPECT_NEAR(plaquette(gauge), oracle::plaquette(box, links), 1e-14);
}

TEST(Accessors, EachGlobalSiteIsFoundOnItsOwnRankOnly) {
  const Lattice lattice = make_lattice();
  const oracle::Box box{lattice.extents()};
  const SiteMap map(lattice);
  int found = 0;
  for (int global = 0; global < box.volume(); ++global) {
    const Coordinates x = box.coordinates(global);
    const int site = map.site_at(oracle::moved(x, global % 4, -2 * box.extents[global % 4]));
    if (site < 0) continue;
    EXPECT_EQ(site, found++);
    EXPECT_EQ(map.coordinates(site), x);
  }
  EXPECT_EQ(found, lattice.local_volume());
}

}  // namespace
}  // namespace plaqos::test
