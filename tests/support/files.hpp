#pragma once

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

}  // namespace plaqos::test
