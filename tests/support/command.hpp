#pragma once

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
CommandResult run_program(const std::string& program, const std::vector<std::string>& arguments,
                          int ranks);

/// Expects exit status 2, no output, and one message that holds `words`.
void expect_refusal(const std::vector<std::string>& arguments, const std::string& words,
                    int ranks = 1);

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

std::string read_bytes(const std::string& path);

}  // namespace plaqos::test

#define SKIP_WITHOUT_COMMAND() \
  if (!plaqos::test::has_command()) GTEST_SKIP() << "needs PLAQOS_COMMAND and a single rank"
