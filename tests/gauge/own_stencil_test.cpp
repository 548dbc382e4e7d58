#include <gtest/gtest.h>

#include "support/command.hpp"

namespace plaqos::test {
namespace {

TEST(OwnStencilReference, TheExamplePrintsMilcsRectangleOnOneTwoAndFourRanks) {
  SKIP_WITHOUT_REFERENCE();
  SKIP_WITHOUT_COMMAND();
  const char* program = std::getenv("PLAQOS_OWN_STENCIL");
  if (program == nullptr) GTEST_SKIP() << "needs PLAQOS_OWN_STENCIL";
  for (const Record& record : reference_records("measurements", "gauge_action")) {
    const std::string file = reference_path("measurements/" + record.text.at("gauge"));
    for (const int ranks : {1, 2, 4}) {
      const CommandResult result = Child(program_words(program, {file}, ranks)).wait();
      ASSERT_EQ(result.status, 0) << result.err;
      EXPECT_NEAR(std::stod(result.out.substr(result.out.rfind(' '))) / record.number("rectangle"),
                  1, 1e-12);
    }
  }
}

}  // namespace
}  // namespace plaqos::test
