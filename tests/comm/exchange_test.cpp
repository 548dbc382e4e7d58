#include <gtest/gtest.h>

#include <plaqos/comm/detail/exchange.hpp>
#include <plaqos/comm/detail/queued_sum.hpp>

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

TEST(Exchange, ASumTravelsWithTheMessagesOfItsMeanwhile) {
  const Lattice lattice = make_lattice();
  const LatticeState& state = lattice.state();
  const int own = rank(), behind = (own + ranks() - 1) % ranks();
  const auto pass_on = [&] {
    const auto pack = [&](const Queue& queue, std::byte* outgoing) {
      copy_bytes(queue, outgoing, Memory::device, &own, Memory::host, sizeof(own));
    };
    const Buffer incoming =
        exchange(state, std::array{Message{0, sizeof(own), (own + 1) % ranks(), behind}}, pack);
    int received = -1;
    copy_bytes(state.queue, &received, Memory::host, incoming.data(), Memory::device, sizeof(own));
    state.queue.wait();
    EXPECT_EQ(received, behind);
  };
  std::array<double, 2> values{1, 1.0 * own};
  combine_queued(state, Combine::sum, values, [&] {
    pass_on();
    pass_on();
  });
  pass_on();
  EXPECT_EQ(values[0], ranks());
  EXPECT_EQ(2 * values[1], ranks() * (ranks() - 1));
}

}  // namespace
}  // namespace plaqos::test
