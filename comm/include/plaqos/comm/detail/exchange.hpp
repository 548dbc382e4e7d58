#pragma once

#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/backend.hpp>
#include <vector>

namespace plaqos::detail {

/// A range of the outgoing buffer goes to rank `to`, and the same range of the incoming buffer
/// comes from rank `from`.
struct Message {
  std::size_t offset;
  std::size_t bytes;
  int to;
  int from;
};

/// A fixed set of messages between device buffers, with its MPI requests made once. The exchanges
/// of a lattice take turns on the same buffers, so one takes memory only if it is the largest yet.
class Exchange {
 public:
  /// Messages are in order of offset, and every rank lists the same ranges.
  Exchange(const LatticeState& lattice, const std::vector<Message>& messages);
  ~Exchange();
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  std::byte* outgoing() const { return outgoing_.data(); }
  std::byte* incoming() const { return incoming_.data(); }

  /// `pack(queue)` queues the kernel that fills `outgoing`; it sees all earlier work on the
  /// lattice. What `meanwhile()` queues on the lattice runs beside it and the messages. Kernels
  /// queued from the end of this call until the lattice's next exchange may read `incoming`.
  template <std::invocable<const Queue&> Pack, std::invocable Meanwhile>
  void run(const Pack& pack, const Meanwhile& meanwhile) {
    side_.fork();
    pack(side_.queue());
    send();
    try {
      meanwhile();
    } catch (...) {
      receive();  // or a message could land in the buffers of the next exchange
      throw;
    }
    receive();
  }

  template <std::invocable<const Queue&> Pack>
  void run(const Pack& pack) {
    run(pack, [] {});
  }

 private:
  struct Range {
    std::size_t offset;
    std::size_t bytes;
  };
  void send();
  void receive();
  void start_requests();
  void copy(const std::vector<Range>& ranges, const Buffer& to, Memory to_memory,
            const Buffer& from, Memory from_memory) const;

  const SideQueue& side_;
  bool staged_ = false;
  Buffer outgoing_, incoming_, staged_outgoing_, staged_incoming_;
  std::vector<Range> own_ranges_, mpi_ranges_;
  std::vector<MPI_Request> requests_;
};

}  // namespace plaqos::detail
