#pragma once

#include <gtest/gtest.h>

#include <fstream>

#include "oracle/file_formats.hpp"
#include "support/command.hpp"
#include "support/support.hpp"

namespace plaqos::test {

/// Puts `bytes` at `path`, and returns that. Collective.
inline std::string put_file(const std::string& path, const std::string& bytes) {
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank() == 0) std::ofstream(path, std::ios::binary) << bytes;
  MPI_Barrier(MPI_COMM_WORLD);
  return path;
}

/// With the first `from`, which must be there, turned into `to`.
inline std::string replaced(std::string bytes, const std::string& from, const std::string& to) {
  return bytes.replace(bytes.find(from), from.size(), to);
}

inline std::ptrdiff_t count_files(const TemporaryFolder& folder) {
  return std::distance(std::filesystem::directory_iterator(folder.path()), {});
}

inline Precision precision_of(int bits) {
  return bits == 32 ? Precision::float32 : Precision::float64;
}

/// A field to write files of, and a place for them.
class FileTest : public testing::Test {
 protected:
  std::string file_of(const oracle::FileLayout& layout) const {
    return gauge_file(box, links, layout);
  }

  GaugeFile read(const std::string& bytes, ReadOptions options = {}) const {
    options.lattice = requested_options();
    return read_gauge_file(put_file(path, bytes), MPI_COMM_WORLD, options);
  }

  const Lattice lattice = make_lattice();
  const oracle::Box box{lattice.extents()};
  Values links = oracle::random_su3(4 * box.volume(), 1);
  const TemporaryFolder folder;
  const std::string path = folder.path("file");
};

/// The same for tests of the command.
class CommandTest : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_COMMAND(); }

  std::string put(const oracle::FileLayout& layout) const {
    return put_file(in, gauge_file(box, links, layout));
  }

  /// Expects success and silence.
  static Record run(std::vector<std::string> arguments, int ranks = 1) {
    arguments.insert(arguments.end(), {"--json", "--quiet"});
    const CommandResult result = run_plaqos(arguments, ranks);
    EXPECT_EQ(result.status, 0);
    EXPECT_EQ(result.err, "");
    return result.json();
  }

  const oracle::Box box{{4, 2, 6, 8}};
  Values links = oracle::random_su3(4 * box.volume(), 1);
  const TemporaryFolder folder;
  const std::string in = folder.path("in.ildg"), out = folder.path("out");
};

}  // namespace plaqos::test
