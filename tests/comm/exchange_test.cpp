#include <gtest/gtest.h>

#include <plaqos/comm/detail/exchange.hpp>

#include "support/support.hpp"

namespace plaqos::test {
namespace {

using namespace detail;

TEST(Exchange, EachStageSeesItsMessagesAndAnExceptionLeavesNoneOpen) {
  constexpr std::size_t bytes = 100'000;
  const Lattice lattice = make_lattice();
  const LatticeState& state = lattice.state();
  const int behind = (rank() + ranks() - 1) % ranks();
  const Buffer incoming = state.allocate("incoming", 3 * bytes);
  std::string seen;
  const auto stages_from = [&](char first) {
    std::vector<Stage> stages;
    for (std::size_t k = 0; k < 3; ++k) {
      const std::string text(bytes, static_cast<char>(first + k + rank()));
      const auto pack = [=](const Queue& queue, std::byte* outgoing) {
        copy_bytes(queue, outgoing + k * bytes, Memory::device, text.data(), Memory::host, bytes);
      };
      const auto look = [&, k](const Queue& queue) {
        std::string all((k + 1) * bytes, ' ');
        copy_bytes(queue, all.data(), Memory::host, incoming.data(), Memory::device, all.size());
        queue.wait();
        for (char& letter : all) letter = static_cast<char>(letter - behind);
        std::ranges::unique_copy(all, std::back_inserter(seen));
      };
      stages.push_back({{{k * bytes, bytes, (rank() + 1) % ranks(), behind}}, pack, look});
    }
    return stages;
  };

  std::vector<Stage> failing = stages_from('X');
  failing[0].then = [](const Queue& /*queue*/) { throw Error("out of memory"); };
  EXPECT_ERROR(exchange(state, failing, incoming), "out of memory");
  exchange(state, stages_from('A'), incoming);
  EXPECT_EQ(seen, "AABABC");
}

}  // namespace
}  // namespace plaqos::test
