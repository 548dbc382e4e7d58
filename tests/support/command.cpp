#include "support/command.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "support/support.hpp"

namespace plaqos::test {
namespace {

std::vector<std::string> environment() {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) variables.emplace_back(*entry);
  return variables;
}

// Taken before MPI starts: what it adds would make a child join this job.
const std::vector<std::string> first_environment = environment();

std::vector<char*> pointers(const std::vector<std::string>& strings) {
  std::vector<char*> result(strings.size() + 1);
  for (std::size_t i = 0; i < strings.size(); ++i)
    result[i] = const_cast<char*>(strings[i].c_str());
  return result;
}

}  // namespace

bool has_command() { return std::getenv("PLAQOS_COMMAND") != nullptr && ranks() == 1; }

std::vector<std::string> program_words(const std::string& program,
                                       const std::vector<std::string>& arguments, int ranks) {
  std::vector<std::string> words{program};
  if (ranks > 1)
    words.insert(words.begin(), {std::getenv("PLAQOS_MPIEXEC"), "-n", std::to_string(ranks)});
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

std::vector<std::string> plaqos_words(const std::vector<std::string>& arguments, int ranks) {
  return program_words(std::getenv("PLAQOS_COMMAND"), arguments, ranks);
}

Child::Child(const std::vector<std::string>& words) {
  const std::string out = folder_.path("out"), err = folder_.path("err");
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT, 0600);
  const int error = posix_spawnp(&id_, words[0].c_str(), &files, nullptr, pointers(words).data(),
                                 pointers(first_environment).data());
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::runtime_error("cannot start " + words[0]);
}

std::string Child::err() const { return read_bytes(folder_.path("err")); }

void Child::send(int signal) const { kill(id_, signal); }

CommandResult Child::wait() const {
  int status = -1;
  waitpid(id_, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_bytes(folder_.path("out")), err()};
}

CommandResult run_plaqos(const std::vector<std::string>& arguments, int ranks) {
  return Child(plaqos_words(arguments, ranks)).wait();
}

void expect_refusal(const std::vector<std::string>& arguments, const std::string& words,
                    int ranks) {
  SCOPED_TRACE(testing::PrintToString(arguments));
  expect_refusal(run_plaqos(arguments, ranks), words);
}

void expect_refusal(const CommandResult& result, const std::string& words) {
  SCOPED_TRACE(result.err);
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.out, "");
  EXPECT_NE(result.err.find(words), std::string::npos) << "no mention of " << words;
  EXPECT_NE(result.err.find("plaqos: "), std::string::npos);
  EXPECT_EQ(result.err.find("plaqos: "), result.err.rfind("plaqos: ")) << "more than one message";
}

TemporaryFolder::TemporaryFolder()
    : folder_(std::filesystem::temp_directory_path() / "plaqos-XXXXXX") {
  if (rank() == 0) {
    EXPECT_NE(mkdtemp(folder_.data()), nullptr);
  }
  MPI_Bcast(folder_.data(), static_cast<int>(folder_.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
}

TemporaryFolder::~TemporaryFolder() {
  MPI_Barrier(MPI_COMM_WORLD);
  std::error_code ignored;
  if (rank() == 0) std::filesystem::remove_all(folder_, ignored);
}

std::string read_bytes(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace plaqos::test
