#pragma once

#include <cstdint>
#include <plaqos/comm/detail/communicator.hpp>
#include <string>

namespace plaqos::detail {

/// One rank's MPI-IO handle on a regular file that all ranks may have open. No call is collective,
/// so one rank's failure cannot leave another waiting; `Communicator::agree` spreads it. Messages
/// leave it to the caller to name the file.
class SharedFile {
 public:
  enum class Access { read, write };

  SharedFile(const std::string& path, Access access);
  ~SharedFile();
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;

  std::int64_t size() const;

  /// The file's inode and time of last change: equal on ranks that share the file, and almost never
  /// for copies of it.
  const std::string& identity() const { return identity_; }

  /// These move all of `bytes`, which are fewer than 2^31, or throw.
  void read(std::int64_t offset, std::span<std::byte> bytes) const;
  void write(std::int64_t offset, std::span<const std::byte> bytes) const;

  /// Returns when the disk has what was written.
  void flush() const;

 private:
  MPI_File handle_ = MPI_FILE_NULL;
  std::string identity_;
};

enum class Fold { add, exclusive_or };

/// Joins the checksums of the ranks' parts of a file. Collective.
void fold_over_ranks(const Communicator& comm, Fold how, std::span<std::uint32_t> words);

}  // namespace plaqos::detail
