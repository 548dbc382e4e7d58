#include <gtest/gtest.h>

#include <algorithm>

#include "support/command.hpp"

namespace plaqos::test {
namespace {

using Words = std::vector<std::string>;

void expect_right(const Record& fault, const Words& more, int ranks) {
  const bool is_solve = fault.text.at("subcommand") == "propagator";
  Words words{fault.text.at("subcommand"), "--json",
              (is_solve ? "--gauge=" : "") + reference_path("faults/" + fault.text.at("gauge"))};
  if (is_solve)
    words.insert(words.end(), fault.words.at("arguments").begin(),
                 fault.words.at("arguments").end());
  words.insert(words.end(), more.begin(), more.end());
  SCOPED_TRACE(fault.text.at("name") + testing::PrintToString(more) + " on " +
               std::to_string(ranks));
  const CommandResult result = run_plaqos(words, ranks);
  ASSERT_EQ(result.status, 0) << result.err;
  for (const std::string& key : is_solve ? Words{"correlator"} : Words{"plaquette", "link_trace"}) {
    EXPECT_LE(
        correlator_difference(result.json().numbers.at(key), fault.numbers.at("expected/" + key)),
        fault.number("tolerance"))
        << key;
  }
}

class FaultsReference : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(reference_path("faults")))
      GTEST_SKIP() << "no faults in PLAQOS_REFERENCE_DIR";
    SKIP_WITHOUT_COMMAND();
    faults = reference_records("faults", "cases");
  }

  std::vector<Record> faults;
};

TEST_F(FaultsReference, EveryCaseIsRightByDefault) {
  ASSERT_FALSE(faults.empty());
  for (const Record& fault : faults) {
    for (const int ranks : {1, 2}) expect_right(fault, {}, ranks);
  }
}

TEST_F(FaultsReference, HeavyQuarksAreRightWithEverySolver) {
  std::erase_if(faults, [](const Record& fault) { return fault.text.at("kind") != "heavy-quark"; });
  ASSERT_FALSE(faults.empty());
  for (const Record& fault : faults) {
    const Words& arguments = fault.words.at("arguments");
    const bool is_wilson = std::count(arguments.begin(), arguments.end(), "--kappa") > 0;
    for (const std::string solver : {"cg", "bicgstab", "gcr", "multigrid"}) {
      if (solver == "multigrid" && !is_wilson) continue;
      for (const int ranks : {1, 2}) expect_right(fault, {"--solver", solver}, ranks);
    }
  }
}

}  // namespace
}  // namespace plaqos::test
