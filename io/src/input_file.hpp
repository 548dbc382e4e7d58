#pragma once

#include <optional>
#include <plaqos/comm/detail/shared_file.hpp>

namespace plaqos::detail {

/// A file that all ranks have open for reading.
class InputFile {
 public:
  /// Collective. Throws, naming the file, unless all ranks give one name and find the same bytes
  /// under it. Equal copies, as on the nodes' own disks, will do.
  InputFile(const Communicator& comm, const std::string& path);

  const SharedFile& file() const { return *file_; }

 private:
  std::optional<SharedFile> file_;
};

}  // namespace plaqos::detail
