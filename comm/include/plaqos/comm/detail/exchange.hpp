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

/// Passes messages between device buffers. They are in order of offset, and every rank lists the
/// same ranges. What `meanwhile` queues on the lattice runs beside the pack and the messages.
///
/// Returns the incoming buffer, for kernels that are queued from now on. It is the caller's for as
/// long as a copy of it lives, and then serves a later exchange.
Buffer exchange(const LatticeState& lattice, std::span<const Message> messages, const Pack& pack,
                const std::function<void()>& meanwhile = {});

/// Takes the memory that the next exchange of up to `bytes` needs.
void reserve_exchange(const LatticeState& lattice, std::size_t bytes);

}  // namespace plaqos::detail
