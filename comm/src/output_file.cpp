#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <plaqos/comm/detail/output_file.hpp>
#include <plaqos/core/detail/require.hpp>
#include <random>

namespace plaqos::detail {
namespace {

namespace fs = std::filesystem;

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
  // Not every file system can reserve space; there a full disk shows when it is written.
  if (bytes > 0 && fallocate(descriptor, 0, 0, bytes) != 0 &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)) {
    fail(std::strerror(errno), " (it needs ", bytes, " bytes)");
  }
}

}  // namespace

void OutputFile::Temporary::create(const std::string& wanted, std::int64_t bytes) {
  require(!wanted.empty(), "the name is empty");
  struct stat old {};
  const bool replaces = stat(wanted.c_str(), &old) == 0;
  check(replaces || errno == ENOENT);
  if (replaces) {
    require(!S_ISDIR(old.st_mode), "it is a directory");
    require(S_ISREG(old.st_mode), "it is a pipe or a device, not a regular file");
    require((old.st_mode & 0222) != 0 && access(wanted.c_str(), W_OK) == 0, "it is read-only");
  }
  target = behind_links(wanted);

  const fs::path name =
      target.parent_path() / text("plaqos-", std::hex, std::random_device()(), ".part");
  descriptor = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
  require(descriptor >= 0 || errno != ENOENT, "its directory does not exist");
  check(descriptor >= 0);
  path = name;
  if (replaces) {
    // Only root may give a file away, but any member of the old group may keep that.
    const bool same_group = fchown(descriptor, old.st_uid, old.st_gid) == 0 ||
                            fchown(descriptor, static_cast<uid_t>(-1), old.st_gid) == 0;
    fchmod(descriptor, (old.st_mode & (same_group ? 0777 : 0707)) | S_IWUSR);
  }
  reserve(descriptor, bytes);
}

void OutputFile::Temporary::rename() {
  check(fsync(descriptor) == 0);
  check(std::rename(path.c_str(), target.c_str()) == 0);
  path.clear();
}

OutputFile::Temporary::~Temporary() {
  if (descriptor >= 0) close(descriptor);
  if (!path.empty()) unlink(path.c_str());
}

OutputFile::OutputFile(const Communicator& comm, const std::string& path, std::int64_t bytes)
    : comm_(comm) {
  comm.agree([&] {
    if (comm.rank() == 0) temporary_.create(path, bytes);
  });
  std::string name = temporary_.path;
  comm.broadcast(name, 0);
  comm.agree([&] { file_.emplace(name, SharedFile::Access::write); });
}

void OutputFile::commit() {
  comm_.agree([&] {
    file_->flush();
    file_.reset();
  });
  comm_.agree([&] {
    if (comm_.rank() == 0) temporary_.rename();
  });
}

}  // namespace plaqos::detail
