#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "support/reference.hpp"

// Runs the `plaqos` command that PLAQOS_COMMAND names, from a test on one rank.

namespace plaqos::test {

struct CommandResult {
  int status;
  std::string out, err;

  Record json() const { return parse_record(out); }
};

bool has_command();

/// On more than one rank, under the launcher that PLAQOS_MPIEXEC names.
CommandResult run_plaqos(const std::vector<std::string>& arguments, int ranks = 1);

/// Expects exit status 2, no output, and one message that holds `words`.
void expect_refusal(const std::vector<std::string>& arguments, const std::string& words,
                    int ranks = 1);

void expect_refusal(const CommandResult& result, const std::string& words);

/// A folder that all ranks share and that is gone at the end. Collective.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  std::string path(const std::string& name = "") const { return folder_ + "/" + name; }

 private:
  std::string folder_;
};

/// The words that start the command, as `run_plaqos` does.
std::vector<std::string> plaqos_words(const std::vector<std::string>& arguments, int ranks = 1);
std::vector<std::string> program_words(const std::string& program,
                                       const std::vector<std::string>& arguments, int ranks);

/// A program that runs beside the test.
class Child {
 public:
  explicit Child(const std::vector<std::string>& words);

  /// Its standard error so far.
  std::string err() const;
  void send(int signal) const;
  /// The status is -1 if a signal ended it.
  CommandResult wait() const;

 private:
  TemporaryFolder folder_;
  pid_t id_ = 0;
};

std::string read_bytes(const std::string& path);

}  // namespace plaqos::test

#define SKIP_WITHOUT_COMMAND() \
  if (!plaqos::test::has_command()) GTEST_SKIP() << "needs PLAQOS_COMMAND and a single rank"
