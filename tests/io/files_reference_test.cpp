#include "support/files.hpp"

namespace plaqos::test {
namespace {

namespace fs = std::filesystem;
using enum GaugeFormat;

TEST(FilesReference, EveryFileGivesItsStatedValues) {
  SKIP_WITHOUT_REFERENCE();
  for (const std::string source : {"milc", "public"}) {
    for (const Record& stated : reference_records(source, "gauge_files")) {
      SCOPED_TRACE(stated.text.at("name"));
      const auto is = [&](const char* key, double value) {
        return stated.numbers.contains(key) && stated.numbers.at(key) == std::vector{value};
      };
      const std::string path = reference_path(source + "/gauge/" + stated.text.at("name"));
      Coordinates extents{};
      std::copy_n(stated.numbers.at("dims_xyzt").begin(), 4, extents.begin());
      ReadOptions options;
      if (is("needs_extents", 1)) options.extents = extents;
      if (is("checksum_ok", 0)) {
        EXPECT_ERROR(read_gauge(path), "states 46b62a47 1a24b4ac, and its data give 43335eb8");
        options.on_mismatch = OnMismatch::read_on;
      }
      EXPECT_EQ(read_gauge_file(path, MPI_COMM_WORLD, options).info.open_boundaries, is("su3", 0));
      options.links = ReadLinks::as_stored;

      const auto [gauge, info] = read_gauge_file(path, MPI_COMM_WORLD, options);
      EXPECT_EQ(format_name(info.format), stated.text.at("format"));
      EXPECT_EQ(gauge.lattice().extents(), extents);
      // MILC's values for its NERSC file are of a third row rebuilt in single precision.
      const double tolerance = source == "milc" && info.format == nersc ? 2e-10 : 1e-13;
      EXPECT_NEAR(plaquette(gauge), stated.number("plaquette"), tolerance);
      EXPECT_NEAR(link_trace(gauge), stated.number("link_trace"), tolerance);
      EXPECT_EQ(info.checksum_ok == true, source == "milc" || is("checksum_ok", 1));
      EXPECT_EQ(info.su3_error > su3_tolerance, is("su3", 0));
    }
  }
}

TEST(FilesReference, TheSamplesOfTheFirstReleaseOpenWhole) {
  const std::string samples = "../released/0.1";
  if (!fs::exists(reference_path(samples))) GTEST_SKIP() << "no " << reference_path(samples);
  const std::vector<Record> records = reference_records(samples, "");
  EXPECT_EQ(records.size(), 8U);
  for (const Record& stated : records) {
    SCOPED_TRACE(stated.text.at("name"));
    const auto [gauge, info] =
        read_gauge_file(reference_path(samples + "/" + stated.text.at("name")), MPI_COMM_WORLD,
                        {.links = ReadLinks::as_stored});
    const auto verdict = [&](const char* key) {
      return stated.numbers.at(key).empty() ? std::nullopt : std::optional(stated.number(key) == 1);
    };
    const Coordinates& extents = gauge.lattice().extents();
    EXPECT_EQ(format_name(info.format), stated.text.at("format"));
    EXPECT_EQ(info.precision, precision_of(static_cast<int>(stated.number("bits"))));
    EXPECT_EQ(std::vector<double>(extents.begin(), extents.end()), stated.numbers.at("dims_xyzt"));
    EXPECT_NEAR(plaquette(gauge), stated.number("plaquette"), 1e-14);
    EXPECT_NEAR(link_trace(gauge), stated.number("link_trace"), 1e-14);
    EXPECT_NEAR(info.su3_error, stated.number("su3_error"), 1e-14);
    EXPECT_EQ(info.checksum_ok, verdict("checksum_ok"));
    EXPECT_EQ(info.plaquette_ok, verdict("plaquette_ok"));
    EXPECT_EQ(info.metadata.ensemble + info.metadata.lfn + info.metadata.date, "");
    EXPECT_FALSE(info.metadata.trajectory.has_value());
  }
}

TEST(FilesReference, LinksAreThoseThatMilcComputesOn) {
  SKIP_WITHOUT_REFERENCE();
  const GaugeField gauge = read_gauge(reference_path("milc/gauge/quenched_b590_x6y4z8t12.milc"));
  const std::string array = "milc/x6y4z8t12/thin_links.npy";
  EXPECT_LT(difference(gather(gauge), reference_array(array)), 1e-14);
  EXPECT_EQ(difference(gather(read_npy_gauge(reference_path(array), gauge.lattice())),
                       reference_array(array)),
            0);
}

}  // namespace
}  // namespace plaqos::test
