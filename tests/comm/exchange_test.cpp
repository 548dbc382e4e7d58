#include <gtest/gtest.h>

#include <plaqos/comm/detail/exchange.hpp>

#include "support/support.hpp"

namespace plaqos::test {
namespace {

using namespace detail;

TEST(Exchange, ThoseOfALatticeShareBuffersAndSurviveAnException) {
  const Lattice lattice = make_lattice();
  const LatticeState& state = lattice.state();
  const int behind = (rank() + ranks() - 1) % ranks();
  const auto ring = [&](std::size_t bytes) {
    return Exchange(state, {{0, bytes, (rank() + 1) % ranks(), behind}});
  };
  const auto pass_on = [&](Exchange& exchange, std::size_t bytes, int round,
                           const std::function<void()>& meanwhile) {
    std::string text(bytes, static_cast<char>('A' + round + rank()));
    const auto pack = [&](const Queue& queue) {
      copy_bytes(queue, exchange.outgoing(), Memory::device, text.data(), Memory::host, bytes);
      queue.wait();
    };
    exchange.run(pack, meanwhile);
    copy_bytes(state.queue, text.data(), Memory::host, exchange.incoming(), Memory::device, bytes);
    state.queue.wait();
    EXPECT_TRUE(text == std::string(bytes, static_cast<char>('A' + round + behind))) << round;
  };

  Exchange middle = ring(100'000), small = ring(64), large = ring(200'000);
  EXPECT_EQ(small.incoming(), middle.incoming());
  EXPECT_NE(large.incoming(), middle.incoming());
  EXPECT_ERROR(pass_on(middle, 100'000, 0, [] { throw Error("out of memory"); }), "out of memory");
  pass_on(small, 64, 1, [] {});
  pass_on(large, 200'000, 2, [] {});
  pass_on(middle, 100'000, 3, [] {});
}

}  // namespace
}  // namespace plaqos::test
