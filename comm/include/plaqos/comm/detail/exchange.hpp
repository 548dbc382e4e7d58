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

/// A fixed set of messages between device buffers, with its MPI requests made once.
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
  /// lattice. Kernels queued on the lattice between `start` and `finish` run beside it and the
  /// messages, and those queued after `finish` may read `incoming`.
  template <std::invocable<const Queue&> Pack>
  void start(const Pack& pack) {
    side_.fork();
    pack(side_.queue());
    send();
  }
  void finish();

 private:
  struct Range {
    std::size_t offset;
    std::size_t bytes;
  };
  void send();
  void start_requests();
  void wait_for_requests();
  void copy(const std::vector<Range>& ranges, const Buffer& to, Memory to_memory,
            const Buffer& from, Memory from_memory) const;

  const SideQueue& side_;
  bool staged_ = false;
  Buffer outgoing_, incoming_, staged_outgoing_, staged_incoming_;
  std::vector<Range> own_ranges_, mpi_ranges_;
  std::vector<MPI_Request> requests_;
};

}  // namespace plaqos::detail
