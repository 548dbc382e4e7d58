#include <cstdio>

#include "support/files.hpp"

namespace plaqos::test {
namespace {

using std::endian;
using OtherWriters = FileTest;
using OtherWritersAlone = FileTest;

TEST_F(OtherWritersAlone, MilcBeforeVersionFive) {
  for (const endian order : {endian::little, endian::big}) {
    for (const int integer_bits : {32, 64}) {
      const std::string bytes = old_milc_file(box, links, order, integer_bits);
      const auto [gauge, info] = read(bytes, {.links = ReadLinks::as_stored});
      EXPECT_EQ(info.format, GaugeFormat::milc);
      EXPECT_FALSE(info.checksum_ok.has_value());
      EXPECT_EQ(difference(gather(gauge), oracle::rounded(links, 32)), 0);
      EXPECT_ERROR(read(bytes.substr(0, bytes.size() - 5)), "truncated");
    }
  }
}

TEST_F(OtherWritersAlone, MilcChecksumsOfZeroAreNone) {
  std::string bytes = file_of({"milc", 32});
  EXPECT_ERROR(read(bytes.replace(88, 4, 4, '\0')), "wrong checksum");
  const auto [gauge, info] = read(bytes.replace(92, 4, 4, '\0'));
  EXPECT_FALSE(info.checksum_ok.has_value());
  EXPECT_LT(difference(gather(gauge), links), 1e-6);
}

TEST_F(OtherWritersAlone, GridCheckpoints) {
  for (const int bits : {32, 64}) {
    const auto [gauge, info] =
        read(grid_checkpoint(box, links, bits), {.links = ReadLinks::as_stored});
    EXPECT_EQ(gauge.lattice().extents(), box.extents);
    EXPECT_EQ(info.checksum_ok, true);
    EXPECT_TRUE(info.metadata == GaugeMetadata{.date = "Friday"});
    EXPECT_EQ(difference(gather(gauge), oracle::rounded(links, bits)), 0);
  }
}

TEST_F(OtherWritersAlone, ANerscPlaquetteHasToBeRightToItsDigits) {
  links = gather(random_gauge(lattice, 1, 0.2));
  const double exact = oracle::plaquette(box, links);
  const auto stating = [&](const char* format, double value) {
    std::array<char, 64> line{};
    std::snprintf(line.data(), line.size(), format, value);
    return read(replaced(file_of({"nersc"}),
                         "PLAQUETTE =", std::string("PLAQUETTE = ") + line.data() + "\nWAS ="));
  };
  EXPECT_EQ(stating("%.4f", exact).info.plaquette_ok, true);
  EXPECT_EQ(stating("%.3fD-01", 10 * exact).info.plaquette_ok, true);
  EXPECT_ERROR(stating("%.4f", exact + 1.1e-4), "wrong plaquette");
  EXPECT_ERROR(stating("%.3fD-01", 10 * exact + 1.1e-3), "wrong plaquette");
  EXPECT_ERROR(stating("%.8f", exact + 2e-5), "wrong plaquette");
}

TEST_F(OtherWriters, ArraysInFortranOrder) {
  const auto [x, y, z, t] = box.extents;
  const auto put_array = [&](const Values& numbers, const std::vector<int>& shape, int bits) {
    std::string dictionary =
        "{'descr': '<c" + std::to_string(bits / 4) + "', 'fortran_order': True, 'shape': (";
    for (const int length : shape) dictionary += std::to_string(length) + ", ";
    return put_file(
        path, oracle::npy_file(dictionary + ")}",
                               oracle::number_bytes(oracle::in_fortran_order(numbers, shape), bits,
                                                    endian::little)));
  };
  EXPECT_EQ(difference(gather(read_npy_gauge(put_array(links, {t, z, y, x, 4, 3, 3}, 64), lattice)),
                       links),
            0);
  const Values spinors = oracle::random_numbers(5 * 12 * box.volume(), 2);
  put_array(spinors, {5, t, z, y, x, 4, 3}, 32);
  EXPECT_EQ(difference(gather(read_npy_fermions(path, lattice, FermionKind::wilson)),
                       oracle::rounded(spinors, 32)),
            0);
}

TEST_F(OtherWritersAlone, MetadataOfNerscAndTmlqcd) {
  const std::string lines =
      "ENSEMBLE_ID = Run#2 at 50%25 # new\nsequence_number = 0\nBOUNDARY_4 = Open\nCHECKSUM";
  const GaugeMetadata expected{
      .ensemble = "Run#2 at 50%25", .trajectory = 0, .boundaries = {"", "", "", "Open"}};
  EXPECT_TRUE(read(replaced(file_of({"nersc"}), "CHECKSUM", lines)).info.metadata == expected);
  const std::string bytes =
      oracle::lime_record("xlf-info", " trajectory nr = 230\n date = Monday\n") +
      file_of({"ildg"}) + oracle::lime_record("ildg-data-lfn", "lfn://a%20b\n");
  EXPECT_TRUE(read(bytes).info.metadata ==
              (GaugeMetadata{.trajectory = 230, .lfn = "lfn://a%20b", .date = "Monday"}));
}

}  // namespace
}  // namespace plaqos::test
