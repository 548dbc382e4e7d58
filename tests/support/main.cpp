// plaqos-tests [--grid=XYZT] [--force-halos] [--staged] [GoogleTest flags], alone or under mpirun.

#include <gtest/gtest.h>

#include <iostream>

#include "support/support.hpp"

namespace {

plaqos::LatticeOptions requested;

// Ranks other than the first print only their failures.
class FailurePrinter : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (result.failed()) std::cerr << "rank " << plaqos::test::rank() << ": " << result << '\n';
  }
};

}  // namespace

const plaqos::LatticeOptions& plaqos::test::requested_options() { return requested; }

int main(int argc, char** argv) {
  const plaqos::Runtime runtime(argc, argv);
  testing::InitGoogleTest(&argc, argv);
  for (const std::string& argument : std::vector<std::string>(argv + 1, argv + argc)) {
    if (argument == "--force-halos") {
      requested.force_halo = {true, true, true, true};
    } else if (argument == "--staged") {
      requested.transport = plaqos::Transport::staged;
    } else if (argument.starts_with("--grid=") && argument.size() == 11) {
      requested.grid = {argument[7] - '0', argument[8] - '0', argument[9] - '0',
                        argument[10] - '0'};
    } else {
      std::cerr << "unknown argument " << argument << '\n';
      return 2;
    }
  }
  if (plaqos::test::rank() != 0) {
    auto& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new FailurePrinter);
  }
  if (RUN_ALL_TESTS() != 0) return 1;
  const int all_skipped = 77;
  return testing::UnitTest::GetInstance()->successful_test_count() == 0 ? all_skipped : 0;
}
