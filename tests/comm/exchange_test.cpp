#include <gtest/gtest.h>

#include <plaqos/comm/detail/exchange.hpp>

#include "support/support.hpp"

namespace plaqos::test {
namespace {

using namespace detail;

TEST(Exchange, ABufferIsItsHoldersAndThenServesAgainEvenAfterAnException) {
  const Lattice lattice = make_lattice();
  const LatticeState& state = lattice.state();
  const int behind = (rank() + ranks() - 1) % ranks();
  const auto pass_on = [&](std::size_t bytes, char first,
                           const std::function<void()>& meanwhile = {}) {
    const std::string text(bytes, static_cast<char>(first + rank()));
    const auto pack = [&](const Queue& queue, std::byte* outgoing) {
      copy_bytes(queue, outgoing, Memory::device, text.data(), Memory::host, bytes);
    };
    return exchange(state, std::array{Message{0, bytes, (rank() + 1) % ranks(), behind}}, pack,
                    meanwhile);
  };
  const auto holds = [&](const Buffer& incoming, std::size_t bytes, char first) {
    std::string text(bytes, ' ');
    copy_bytes(state.queue, text.data(), Memory::host, incoming.data(), Memory::device, bytes);
    state.queue.wait();
    return text == std::string(bytes, static_cast<char>(first + behind));
  };

  const std::byte* const used = pass_on(100'000, 'A').data();
  EXPECT_ERROR(pass_on(100'000, 'B', [] { throw Error("out of memory"); }), "out of memory");
  const Buffer small = pass_on(64, 'C'), large = pass_on(200'000, 'D');
  EXPECT_EQ(small.data(), used);
  EXPECT_TRUE(holds(pass_on(100'000, 'E'), 100'000, 'E'));
  EXPECT_TRUE(holds(small, 64, 'C'));
  EXPECT_TRUE(holds(large, 200'000, 'D'));
}

}  // namespace
}  // namespace plaqos::test
