#include "support/files.hpp"

namespace plaqos::test {
namespace {

namespace fs = std::filesystem;
using enum GaugeFormat;
using Writing = FileTest;
using WritingAlone = FileTest;

TEST_F(Writing, ADestinationSparesAFileThatIsThereOrAppears) {
  const GaugeField gauge(lattice);
  Destination destination(path);
  destination.reserve(gauge_file_bytes(box.extents));
  EXPECT_EQ(count_files(folder), 0);
  MPI_Barrier(MPI_COMM_WORLD);
  const auto intrude = [&](double /*share*/) {
    EXPECT_TRUE(fs::exists(destination.temporary_path()));
    if (rank() == 0) std::ofstream(path) << "old";
  };
  EXPECT_ERROR(write_gauge(destination, gauge, {.progress = intrude}), "it exists already");
  EXPECT_ERROR(destination.reserve(0), "it exists already");
  EXPECT_ERROR(write_npy(destination, gauge), "it exists already");
  EXPECT_EQ(read_bytes(path), "old");
  EXPECT_EQ(count_files(folder), 1);

  Destination replacing(path, OnExisting::replace);
  write_gauge(replacing, gauge);
  EXPECT_EQ(plaquette(read_gauge(path)), 1);
}

TEST_F(WritingAlone, TheSizesToReserveAreThoseOfTheFiles) {
  for (const GaugeFormat format : {milc, nersc, ildg, scidac, openqcd, npy}) {
    const WriteOptions options{.format = format, .metadata = {.ensemble = std::string(500, 'e')}};
    write_gauge(path, to_gauge(lattice, links), options);
    const std::int64_t spare =
        gauge_file_bytes(box.extents, options) - std::ssize(read_bytes(path));
    EXPECT_TRUE(spare >= 0 && spare <= (format == nersc ? 64 : 0)) << spare;
  }
  const FieldShape shape{.kind = FermionKind::wilson, .sources = 2};
  write_npy(path, FermionField(lattice, shape));
  EXPECT_EQ(npy_file_bytes(lattice, shape), std::ssize(read_bytes(path)));
}

TEST_F(WritingAlone, AnyMetadataStaysText) {
  using namespace std::string_literals;
  const std::string awkward =
      " \"a\" 'b' <c> &amp; ]]> = %41 # d\r\nEND_HEADER\nDIMENSION_1 = 8\0\xE9 β "s;
  const GaugeMetadata full{awkward + "1", -7,      awkward + "2",
                           awkward + "3", awkward, {"A", "//", awkward, "D"}};
  for (const GaugeFormat format : {nersc, ildg, scidac}) {
    for (GaugeMetadata metadata :
         {full, GaugeMetadata{}, GaugeMetadata{.trajectory = 0}, GaugeMetadata{.ensemble = "e"}}) {
      write_gauge(path, to_gauge(lattice, links), {.format = format, .metadata = metadata});
      const auto [gauge, info] = read_gauge_file(path);
      if (format == nersc && metadata != full) metadata.boundaries.fill("PERIODIC");
      EXPECT_TRUE(info.metadata == metadata)
          << format_name(format) << ": " << info.metadata.ensemble;
      EXPECT_EQ(difference(gather(gauge), links), 0);
      const std::string bytes = read_bytes(path);
      EXPECT_EQ(bytes.find("END_HEADER"), bytes.rfind("END_HEADER"));
      EXPECT_EQ(bytes.find("1970 UTC"), std::string::npos);
    }
  }
  write_gauge(path, GaugeField(lattice), {.format = milc, .metadata = {.date = "Monday"}});
  EXPECT_EQ(read_gauge_file(path).info.metadata.date, "Monday");
  EXPECT_ERROR(
      write_gauge(path, GaugeField(lattice), {.metadata = {.lfn = std::string(16385, 'x')}}),
      "the limit is 16384");
}

class RanksThatDiffer : public FileTest {
 protected:
  void SetUp() override {
    if (ranks() == 1) GTEST_SKIP() << "needs two ranks";
  }
  void TearDown() override { fs::current_path(before); }

  /// Has the last rank find `other` under the name returned, and the rest `usual`.
  std::string seen_as(const std::string& usual, const std::string& other) const {
    for (const char* name : {"usual", "other"}) fs::create_directory(folder.path(name));
    put_file(folder.path("usual/file"), usual);
    put_file(folder.path("other/file"), other);
    fs::current_path(folder.path(is_last ? "other" : "usual"));
    return "file";
  }

  const fs::path before = fs::current_path();
  const bool is_last = rank() == ranks() - 1;
};

TEST_F(RanksThatDiffer, InOneBitOfAFileWithoutChecksumAreCaught) {
  write_npy(path, to_gauge(lattice, links));
  for (const std::string& bytes :
       {read_bytes(path), file_of({"openqcd", 64, std::endian::little})}) {
    EXPECT_EQ(difference(gather(read_gauge(seen_as(bytes, bytes))), links), 0);
    std::string other = bytes;
    other[bytes.size() / 16 * 8] ^= 1;
    const std::string name = seen_as(bytes, other);
    EXPECT_ERROR(read_gauge(name), "see different files");
    EXPECT_ERROR(read_npy_gauge(name, lattice), "see different files");
    EXPECT_ERROR(read_npy_fermions(name, lattice), "see different files");
    EXPECT_ERROR(read_npy_momenta(name, lattice), "see different files");
  }
}

TEST_F(RanksThatDiffer, InANameOrAnOptionAreRefused) {
  const char* refusal = "must be the same on every rank";
  const GaugeField gauge(lattice);
  const std::string own = is_last ? path + "2" : path;
  EXPECT_ERROR(write_gauge(own, gauge), refusal);
  EXPECT_ERROR(write_npy(own, gauge), refusal);
  EXPECT_ERROR(write_gauge(path, gauge, {.metadata = {.lfn = own}}), refusal);
  EXPECT_ERROR(Destination(path, is_last ? OnExisting::replace : OnExisting::refuse), refusal);
  EXPECT_EQ(count_files(folder), 0);
  write_npy(path, gauge);
  write_npy(path + "2", gauge);
  EXPECT_ERROR(read_gauge(own), refusal);
  EXPECT_ERROR(read_npy_gauge(own, lattice), refusal);
  EXPECT_ERROR(read_npy_gauge(path, lattice, is_last ? ReadLinks::su3 : ReadLinks::as_stored),
               refusal);
  EXPECT_ERROR(
      read_npy_fermions(path, lattice, is_last ? FermionKind::wilson : FermionKind::staggered),
      refusal);
  for (const ReadOptions& options :
       {ReadOptions{.extents = box.extents}, ReadOptions{.format = npy},
        ReadOptions{.signs = ReadSigns::keep}}) {
    EXPECT_ERROR(read_gauge(path, MPI_COMM_WORLD, is_last ? options : ReadOptions{}), refusal);
  }
}

}  // namespace
}  // namespace plaqos::test
