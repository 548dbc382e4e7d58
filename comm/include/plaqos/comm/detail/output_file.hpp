#pragma once

#include <optional>
#include <plaqos/comm/detail/shared_file.hpp>

namespace plaqos::detail {

/// The names of a file that is yet to be written, the same on every rank.
struct OutputNames {
  /// Collective. Follows symbolic links, and creates nothing.
  OutputNames(const Communicator& comm, const std::string& path);

  std::string target, temporary;
};

/// A file that all ranks write under its temporary name. Whatever the target holds stays as it is
/// until `commit`, and without that the temporary file is removed.
class OutputFile {
 public:
  enum class OldFile { replace, refuse };

  /// Collective. Reserves `bytes` on the disk. An old file passes its permissions on; one that is
  /// read-only, or is no regular file, is always refused.
  OutputFile(const Communicator& comm, const OutputNames& names, OldFile old_file,
             std::int64_t bytes);

  const SharedFile& file() const { return *file_; }

  /// Collective. Flushes the file and gives it its name.
  void commit();

  /// Collective, and instead of `commit`. The file loses its name, so that not even a kill leaves
  /// it behind, but holds its space as long as this object lives.
  void keep_only_space();

 private:
  /// Only the first rank has one.
  struct Temporary {
    ~Temporary();
    void create(const OutputNames& names, OldFile old_file, std::int64_t bytes);
    void rename(const std::string& target, OldFile old_file);
    void remove();

    std::string path;
    int descriptor = -1;
  };

  const Communicator& comm_;
  std::string target_;
  OldFile old_file_;
  Temporary temporary_;
  std::optional<SharedFile> file_;
};

}  // namespace plaqos::detail
