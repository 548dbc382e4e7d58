#include "support/files.hpp"

namespace plaqos::test {
namespace {

using enum GaugeFormat;
using oracle::FileLayout;
using LinkPatterns = FileTest;
using LinkPatternsAlone = FileTest;

Values with_signs(const oracle::Box& box, Values links, const LinkSigns& signs) {
  for (int mu = 0; mu < 4; ++mu)
    links = with_boundary(box, links, mu, signs.antiperiodic[mu] ? -1 : 1);
  return signs.staggered_phases ? with_phases(box, links) : links;
}

const std::vector<LinkSigns> some_signs{{{false, false, false, true}, false},
                                        {{false, false, false, false}, true},
                                        {{true, false, true, false}, false},
                                        {{true, true, false, true}, true}};

TEST_F(LinkPatterns, OpenBoundariesStayExactlyZeroInEveryLayout) {
  links = with_boundary(box, links, 3, 0);
  for (const FileLayout& layout : oracle::all_layouts()) {
    SCOPED_TRACE(layout.name());
    const auto [gauge, info] = read(file_of(layout));
    EXPECT_TRUE(info.open_boundaries);
    const Values found = gather(gauge);
    EXPECT_LT(difference(found, links), layout.bits == 32 ? 1e-6 : 1e-14);
    EXPECT_TRUE(found == with_boundary(box, found, 3, 0));
  }
  for (const GaugeFormat format : {nersc, ildg, scidac, openqcd, npy}) {
    write_gauge(path, to_gauge(lattice, links), {format});
    EXPECT_EQ(difference(gather(read_gauge(path)), links), 0);
  }
  EXPECT_EQ(difference(gather(read_npy_gauge(path, lattice)), links), 0);
}

TEST_F(LinkPatterns, OtherZerosAreDamage) {
  const Values clean = links, open = with_boundary(box, links, 3, 0);
  const int last = 4 * box.volume() - 1;
  links = open;
  oracle::set_matrix(links, 0, {});
  EXPECT_ERROR(read(file_of({"milc", 32})), "that are zero, but an open boundary");
  links = open;
  oracle::set_matrix(links, last, oracle::unit_matrix());
  EXPECT_ERROR(read(file_of({"nersc", 64, std::endian::big, 2})), "that are zero");
  links = with_boundary(box, clean, 0, 0);
  EXPECT_ERROR(read(file_of({"ildg"})), "that are zero");
  EXPECT_FALSE(read(file_of({"ildg"}), {.links = ReadLinks::as_stored}).info.open_boundaries);
  links = with_boundary(box, clean, 3, 1e-200);
  EXPECT_ERROR(read(file_of({"ildg"})), "one is off by 1.41");
}

TEST_F(LinkPatterns, SignsComeOutBeforeTheLinksAreProjected) {
  // Two rows show their signs only in plaquettes, which need some order.
  const Values clean = rotated_links(box, oracle::random_su3(box.volume(), 2),
                                     gather(random_gauge(lattice, 1, 0.2)));
  for (const FileLayout& layout : oracle::all_layouts()) {
    links = clean;
    const Values expected = gather(read(file_of(layout)).gauge);
    for (const LinkSigns& signs : some_signs) {
      SCOPED_TRACE(layout.name() + testing::PrintToString(signs.antiperiodic));
      links = with_signs(box, clean, signs);
      const auto [gauge, info] = read(file_of(layout));
      EXPECT_TRUE(info.signs == signs);
      EXPECT_EQ(difference(gather(gauge), expected), 0);
    }
  }
}

TEST_F(LinkPatternsAlone, StoredLinksLoseTheirSignsUnlessTheseAreKept) {
  const Values clean = with_boundary(box, links, 3, 0);
  const LinkSigns signs{{false, true, false, false}, true};
  links = with_signs(box, clean, signs);
  const GaugeFile file = read(file_of({"nersc"}), {.links = ReadLinks::as_stored});
  EXPECT_TRUE(file.info.open_boundaries && file.info.signs == signs);
  EXPECT_EQ(difference(gather(file.gauge), clean), 0);
  EXPECT_EQ(difference(gather(read(file_of({"nersc"}), {.signs = ReadSigns::keep}).gauge), links),
            0);
}

TEST_F(LinkPatternsAlone, AHeaderMayStateThePlaquetteOfTheCleanLinks) {
  const Values clean = links;
  for (const int rows : {2, 3}) {
    const FileLayout layout{"nersc", 64, std::endian::big, rows};
    links = clean;
    const std::string plain = replaced(file_of(layout), "CHECKSUM", "WAS");
    const std::string signed_file =
        replaced(plain, link_bytes(box, clean, layout),
                 link_bytes(box, with_signs(box, clean, some_signs[3]), layout));
    const auto [gauge, info] = read(signed_file);
    EXPECT_EQ(info.plaquette_ok, true);
    EXPECT_LT(difference(gather(gauge), clean), 1e-14);
    EXPECT_ERROR(read(replaced(signed_file, "PLAQUETTE =", "PLAQUETTE = 0.5\nWAS =")),
                 "wrong plaquette");
  }
}

TEST_F(LinkPatterns, SignsInNoKnownPatternAreRefusedByName) {
  links = with_boundary(box, links, 3, -1);
  oracle::set_matrix(links, 6, -1 * oracle::matrix_at(links, 6));
  const std::string bytes = file_of({"ildg", 32});
  EXPECT_ERROR(read(bytes), "determinant -1, which fit neither an antiperiodic sign");
  EXPECT_ERROR(read(bytes, {.links = ReadLinks::as_stored}), "--signs keep");
  const GaugeFile kept = read(bytes, {.links = ReadLinks::as_stored, .signs = ReadSigns::keep});
  EXPECT_EQ(difference(gather(kept.gauge), oracle::rounded(links, 32)), 0);
}

TEST_F(LinkPatterns, ArraysAreCheckedLikeGaugeFiles) {
  write_npy(path, to_gauge(lattice, with_signs(box, links, some_signs[0])));
  EXPECT_EQ(difference(gather(read_npy_gauge(path, lattice)), links), 0);
  const Values noise = oracle::random_numbers(links.size(), 2);
  write_npy(path, to_gauge(lattice, noise));
  EXPECT_ERROR(read_npy_gauge(path, lattice), "not in SU(3)");
  EXPECT_EQ(difference(gather(read_npy_gauge(path, lattice, ReadLinks::as_stored)), noise), 0);
}

}  // namespace
}  // namespace plaqos::test
