#include "support/files.hpp"

namespace plaqos::test {
namespace {

using Words = std::vector<std::string>;

class CheckCommandAlone : public CommandTest {
 protected:
  /// On the smallest lattice, with `harm` for the library of faults.
  CommandResult check(int ranks, const Words& harm = {}) const {
    const Words arguments{"check", "--dims=2,2,2,4", "--folder", folder.path(), "--json"};
    Words words = plaqos_words(arguments, ranks), before = harm;
    before.insert(before.begin(),
                  {"env", std::string("LD_PRELOAD=") + std::getenv("PLAQOS_FAULTS")});
    words.insert(words.end() - std::ssize(arguments) - 1, before.begin(), before.end());
    return Child(words).wait();
  }
};

/// The number before `word` in what the library of faults says at the end.
int counted(const CommandResult& result, const std::string& word) {
  const std::size_t end = result.err.find(' ' + word, result.err.find("counted"));
  return std::stoi(result.err.substr(result.err.rfind(' ', end - 1)));
}

TEST_F(CheckCommandAlone, PassesOnOneRankAndLeavesNoFile) {
  const CommandResult result = check(1);
  ASSERT_EQ(result.status, 0) << result.err;
  const Record report = result.json();
  EXPECT_EQ(report.number("ok"), 1);
  EXPECT_EQ(report.text.at("checks/0/name"), "sums");
  EXPECT_EQ(report.number("checks/0/ok"), 1);
  EXPECT_EQ(report.text.at("ranks/0/transport"), "none");
  EXPECT_EQ(count_files(folder), 0);
  expect_refusal({"check", "--folder", folder.path("absent")}, "--folder chooses");
}

TEST_F(CheckCommandAlone, TimesBothKindsOfLinkAndWarnsOfStaging) {
  const CommandResult result = check(4, {"NODES=2"});
  ASSERT_EQ(result.status, 0) << result.err;
  for (const char* key : {"inside_latency_us", "inside_gb_per_s", "between_latency_us",
                          "between_gb_per_s", "sum_us", "hop_us", "hop_messages_us"}) {
    EXPECT_GT(result.json().number(std::string("times/") + key), 0) << key;
  }
  const Record staged = run_plaqos({"check", "--json", "--dims=2,2,2,2", "--folder", folder.path(),
                                    "--force-halo=t", "--transport=staged"})
                            .json();
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "staged", staged.words.at("warnings").at(0));
}

TEST_F(CheckCommandAlone, FailsOnAFaultInOneMessageOrOneSum) {
  const CommandResult clean = check(2);
  ASSERT_EQ(clean.status, 0) << clean.err;
  EXPECT_GT(counted(clean, "messages"), 1000);
  EXPECT_GT(counted(clean, "sums"), 100);
  // The first sums, two on a CPU and three on a GPU, only label links and memory.
  for (const char* harm : {"FAULT_IN_MESSAGE=7", "FAULT_IN_MESSAGE=400", "FAULT_IN_SUM=5"}) {
    const CommandResult result = check(2, {harm});
    EXPECT_EQ(result.status, 1) << harm << result.err;
    EXPECT_EQ(result.json().number("ok"), 0) << harm;
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "these checks failed", result.err);
  }
}

}  // namespace
}  // namespace plaqos::test
