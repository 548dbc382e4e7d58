#pragma once

#include <filesystem>
#include <optional>
#include <plaqos/comm/detail/shared_file.hpp>

namespace plaqos::detail {

/// A file that all ranks write under a temporary name. Whatever `path` holds stays as it is until
/// `commit`, and without that the temporary file is removed.
class OutputFile {
 public:
  /// Collective. Reserves `bytes` on the disk. A symbolic link is followed, and an old file passes
  /// its permissions on; one that is read-only, or is no regular file, is refused.
  OutputFile(const Communicator& comm, const std::string& path, std::int64_t bytes);

  const SharedFile& file() const { return *file_; }

  /// Collective. Flushes the file and gives it its name.
  void commit();

 private:
  /// Only the first rank has one.
  struct Temporary {
    ~Temporary();
    void create(const std::string& wanted, std::int64_t bytes);
    void rename();

    std::filesystem::path path, target;
    int descriptor = -1;
  };

  const Communicator& comm_;
  Temporary temporary_;
  std::optional<SharedFile> file_;
};

}  // namespace plaqos::detail
