#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <plaqos/comm/detail/output_file.hpp>
#include <plaqos/core/detail/require.hpp>
#include <random>

namespace plaqos::detail {
namespace {

namespace fs = std::filesystem;

constexpr const char* exists_already =
    "it exists already; to replace it, give --overwrite (in C++, OnExisting::replace)";

void check(bool succeeded) {
  if (!succeeded) fail(std::strerror(errno));
}

/// Unlike `canonical`, this also follows a link to a file that does not exist yet.
fs::path behind_links(fs::path path) {
  constexpr int most_links = 40;
  std::error_code absent;
  for (int links = 0; fs::is_symlink(path, absent); ++links) {
    require(links < most_links, std::strerror(ELOOP));
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

void reserve(int descriptor, std::int64_t bytes) {
  // Past this limit the system would end the process with a signal.
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  require(static_cast<rlim_t>(bytes) <= limit.rlim_cur, "it needs ", bytes,
          " bytes, and ulimit -f allows ", limit.rlim_cur);
  if (bytes == 0 || fallocate(descriptor, 0, 0, bytes) == 0) return;
  require(errno != ENOSPC && errno != EDQUOT && errno != EFBIG, std::strerror(errno), " (it needs ",
          bytes, " bytes)");
  // Not every file system can reserve space, but nearly all say how much is left.
  struct statvfs disk {};
  if (fstatvfs(descriptor, &disk) != 0 || disk.f_blocks == 0) return;
  require(static_cast<std::uint64_t>(bytes) <= disk.f_bavail * disk.f_frsize, std::strerror(ENOSPC),
          " (it needs ", bytes, " bytes)");
}

/// In one step, so that a file that appears meanwhile is safe too.
void rename_unless_taken(const char* from, const char* to) {
  if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) return;
  // NFS and Lustre lack that flag, and there a second name does the same.
  if ((errno == EINVAL || errno == ENOSYS) && link(from, to) == 0) {
    unlink(from);
    return;
  }
  fail(errno == EEXIST ? exists_already : std::strerror(errno));
}

}  // namespace

OutputNames::OutputNames(const Communicator& comm, const std::string& path) {
  comm.agree([&] {
    if (comm.rank() != 0) return;
    require(!path.empty(), "the name is empty");
    // A link such as /dev/stdout may lead to a pipe, which has no name to follow.
    std::error_code absent;
    require(!fs::is_other(path, absent), "it is a pipe or a device, not a regular file");
    const fs::path real = behind_links(path);
    target = real;
    temporary = real.parent_path() / text("plaqos-", std::hex, std::random_device()(), ".part");
  });
  comm.broadcast(target, 0);
  comm.broadcast(temporary, 0);
}

void OutputFile::Temporary::create(const OutputNames& names, OldFile old_file, std::int64_t bytes) {
  struct stat old {};
  const bool replaces = stat(names.target.c_str(), &old) == 0;
  check(replaces || errno == ENOENT);
  if (replaces) {
    require(!S_ISDIR(old.st_mode), "it is a directory");
    require(S_ISREG(old.st_mode), "it is a pipe or a device, not a regular file");
    require(old_file == OldFile::replace, exists_already);
    require((old.st_mode & 0222) != 0 && access(names.target.c_str(), W_OK) == 0,
            "it is read-only");
  }

  descriptor = open(names.temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                    replaces ? 0600 : 0666);
  require(descriptor >= 0 || errno != ENOENT, "its directory does not exist");
  check(descriptor >= 0);
  path = names.temporary;
  if (replaces) {
    // Only root may give a file away, but any member of the old group may keep that.
    const bool same_group = fchown(descriptor, old.st_uid, old.st_gid) == 0 ||
                            fchown(descriptor, static_cast<uid_t>(-1), old.st_gid) == 0;
    fchmod(descriptor, (old.st_mode & (same_group ? 0777 : 0707)) | S_IWUSR);
  }
  reserve(descriptor, bytes);
}

void OutputFile::Temporary::rename(const std::string& target, OldFile old_file) {
  check(fsync(descriptor) == 0);
  if (old_file == OldFile::replace) {
    check(std::rename(path.c_str(), target.c_str()) == 0);
  } else {
    rename_unless_taken(path.c_str(), target.c_str());
  }
  path.clear();
}

void OutputFile::Temporary::remove() {
  if (!path.empty()) unlink(path.c_str());
  path.clear();
}

OutputFile::Temporary::~Temporary() {
  if (descriptor >= 0) close(descriptor);
  remove();
}

OutputFile::OutputFile(const Communicator& comm, const OutputNames& names, OldFile old_file,
                       std::int64_t bytes)
    : comm_(comm), target_(names.target), old_file_(old_file) {
  comm.agree([&] {
    if (comm.rank() == 0) temporary_.create(names, old_file, bytes);
  });
  comm.agree([&] { file_.emplace(names.temporary, SharedFile::Access::write); });
}

void OutputFile::commit() {
  comm_.agree([&] {
    file_->flush();
    file_.reset();
  });
  comm_.agree([&] {
    if (comm_.rank() == 0) temporary_.rename(target_, old_file_);
  });
}

void OutputFile::keep_only_space() {
  comm_.agree([&] {
    file_.reset();
    temporary_.remove();
  });
}

}  // namespace plaqos::detail
