#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <plaqos/comm/detail/shared_file.hpp>
#include <plaqos/core/detail/require.hpp>

namespace plaqos::detail {
namespace {

void check(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> message{};
  int length = 0;
  MPI_Error_string(code, message.data(), &length);
  fail(message.data());
}

/// MPI reports a short transfer, such as to a full disk, as a success.
bool moved_all(const MPI_Status& status, std::size_t bytes) {
  int count = 0;
  MPI_Get_count(&status, MPI_BYTE, &count);
  return count == static_cast<int>(bytes);
}

/// Open MPI 4.1 fails on a name of one letter and overflows a buffer on one of about 240, and ROMIO
/// takes what precedes a colon for the type of the file system.
bool troubles_mpi(const std::string& path) {
  return path.size() == 1 || path.size() > 200 || path.find(':') != std::string::npos;
}

}  // namespace

SharedFile::SharedFile(const std::string& path, Access access) {
  // The system names the cause better than MPI does, and opening a pipe would block.
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 ||
      ::access(path.c_str(), access == Access::read ? R_OK : W_OK) != 0) {
    fail(std::strerror(errno));
  }
  require(!S_ISDIR(status.st_mode), "it is a directory");
  require(S_ISREG(status.st_mode), "it is a pipe or a device, not a regular file");
  identity_ = text(status.st_ino, ' ', status.st_mtim.tv_sec, ' ', status.st_mtim.tv_nsec);

  const int alias = troubles_mpi(path) ? open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1;
  const std::string name = alias >= 0 ? text("/dev/fd/", alias) : path;
  const int code = MPI_File_open(MPI_COMM_SELF, name.c_str(),
                                 access == Access::read ? MPI_MODE_RDONLY : MPI_MODE_WRONLY,
                                 MPI_INFO_NULL, &handle_);
  if (alias >= 0) close(alias);
  check(code);
  MPI_File_set_errhandler(handle_, MPI_ERRORS_RETURN);
}

SharedFile::~SharedFile() { MPI_File_close(&handle_); }

std::int64_t SharedFile::size() const {
  MPI_Offset bytes = 0;
  check(MPI_File_get_size(handle_, &bytes));
  return bytes;
}

void SharedFile::read(std::int64_t offset, std::span<std::byte> bytes) const {
  MPI_Status status;
  check(MPI_File_read_at(handle_, offset, bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE,
                         &status));
  require(moved_all(status, bytes.size()), "reading failed after byte ", offset,
          ": the file has shrunk, or the disk is faulty");
}

void SharedFile::write(std::int64_t offset, std::span<const std::byte> bytes) const {
  MPI_Status status;
  check(MPI_File_write_at(handle_, offset, bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE,
                          &status));
  require(moved_all(status, bytes.size()), "writing failed after byte ", offset,
          ": the disk is full or faulty");
}

void SharedFile::flush() const { check(MPI_File_sync(handle_)); }

void fold_over_ranks(const Communicator& comm, Fold how, std::span<std::uint32_t> words) {
  MPI_Allreduce(MPI_IN_PLACE, words.data(), static_cast<int>(words.size()), MPI_UINT32_T,
                how == Fold::add ? MPI_SUM : MPI_BXOR, comm.handle());
}

}  // namespace plaqos::detail
