#pragma once

#include <plaqos/comm/detail/lattice_state.hpp>
#include <span>

namespace plaqos::detail {

/// A range of the outgoing buffer goes to rank `to`, and the same range of the incoming buffer
/// comes from rank `from`.
struct Message {
  std::size_t offset;
  std::size_t bytes;
  int to;
  int from;
};

/// Queues, on the queue given, the kernel that fills the outgoing buffer. It sees all earlier work
/// on the lattice.
using Pack = std::function<void(const Queue& queue, std::byte* outgoing)>;

/// Messages that are packed and awaited together, in order of offset. There may be none.
struct Stage {
  std::vector<Message> messages;
  Pack pack;  ///< empty if an earlier stage has packed them
  /// Queues, on the queue given, kernels that need this stage and the earlier ones. They run while
  /// the next stage travels, and maybe beside those of another stage.
  std::function<void(const Queue& queue)> then{};
};

/// Passes messages into the device buffer `incoming`, one stage after another. Every rank lists the
/// same ranges. What is queued on the lattice afterwards comes after all of it.
void exchange(const LatticeState& lattice, std::span<const Stage> stages, const Buffer& incoming);

/// Takes the memory of an exchange of up to `bytes`. Returns an incoming buffer that all share.
Buffer reserve_exchange(const LatticeState& lattice, std::size_t bytes);

/// The buffer that `Pack` fills, for a kernel that fills it ahead of the next exchange. It moves
/// only when a larger one is needed.
std::byte* outgoing_buffer(const LatticeState& lattice);

/// One stage, into the shared incoming buffer.
Buffer exchange(const LatticeState& lattice, std::span<const Message> messages, const Pack& pack);

}  // namespace plaqos::detail
