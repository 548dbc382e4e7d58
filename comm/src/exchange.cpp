#include <algorithm>
#include <climits>
#include <plaqos/comm/detail/exchange.hpp>
#include <plaqos/comm/detail/queued_sum.hpp>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/require.hpp>

#include "transport.hpp"

namespace plaqos::detail {
namespace {

/// What all the exchanges of a lattice share. A workspace of the lattice.
class HaloChannel {
 public:
  explicit HaloChannel(const LatticeState& lattice)
      : lattice_(lattice),
        side_(side_queue(lattice.queue)),
        crossing_(lattice.queue),
        is_staged_(lattice.transport == Transport::staged) {}

  void reserve(std::size_t bytes) {
    lattice_.grow(outgoing_, "outgoing halo", in_whole_blocks(bytes));
    if (!is_staged_) return;
    lattice_.grow(staged_outgoing_, "staged outgoing halo", bytes, Memory::pinned);
    lattice_.grow(staged_incoming_, "staged incoming halo", bytes, Memory::pinned);
  }

  std::byte* outgoing() const { return outgoing_.data(); }

  Buffer shared_incoming(std::size_t bytes) {
    reserve(bytes);
    lattice_.grow(incoming_, "incoming halo", bytes);
    return incoming_;
  }

  void run(std::span<const Stage> stages, const Buffer& incoming) {
    const bool has_side = stages.size() > 1;
    for (std::size_t k = 0; k < stages.size(); ++k) {
      if (stages[k].pack && !stages[k].messages.empty()) stages[k].pack(queue_of(k), outgoing());
      if (k == 0 && has_side) order(lattice_.queue, side_);
      hand_over(stages[k], k, incoming);
    }
    // Messages that were left open would land in the buffers of the next exchange.
    std::exception_ptr failure;
    start(stages[0], 0, incoming);
    for (std::size_t k = 0; k < stages.size(); ++k) {
      finish(stages[k], k, incoming);
      // Later stages read the first one's ghosts too.
      if (k == 0 && has_side && !stages[0].messages.empty()) order(lattice_.queue, side_);
      // Sent all at once, stages would share the network, and the first would come last too.
      const auto start_next = [&] {
        if (k + 1 < stages.size()) start(stages[k + 1], k + 1, incoming);
      };
      overlap(start_next, [&] {
        try {
          if (stages[k].then && !failure) stages[k].then(queue_of(k));
        } catch (...) {
          failure = std::current_exception();
        }
      });
    }
    if (has_side) order(side_, lattice_.queue);
    if (failure) std::rethrow_exception(failure);
  }

 private:
  /// Nothing can run beside the first stage.
  const Queue& queue_of(std::size_t stage) const { return stage == 0 ? lattice_.queue : side_; }

  void order(const Queue& first, const Queue& then) const {
    crossing_.set(first);
    crossing_.hold_back(then);
  }

  bool needs_mpi(const Message& message) const {
    return is_staged_ || message.to != lattice_.comm.rank();
  }

  bool needs_mpi(const Stage& stage) const {
    return std::ranges::any_of(stage.messages, [&](const Message& m) { return needs_mpi(m); });
  }

  /// Makes what is packed ready for MPI, or delivers it if it stays on this rank.
  void hand_over(const Stage& stage, std::size_t number, const Buffer& incoming) {
    if (number == packed_.size()) packed_.emplace_back(lattice_.queue);
    if (stage.messages.empty()) return;
    const Queue& queue = queue_of(number);
    if (is_staged_) {
      copy(queue, stage, staged_outgoing_, Memory::pinned, outgoing_, Memory::device);
    } else {
      copy(queue, stage, incoming, Memory::device, outgoing_, Memory::device);
    }
    if (needs_mpi(stage)) packed_[number].set(queue);
  }

  void start(const Stage& stage, std::size_t number, const Buffer& incoming) {
    if (!needs_mpi(stage)) return;
    packed_[number].wait();  // which also ends the last kernel that read the incoming buffer
    std::byte* const sent = (is_staged_ ? staged_outgoing_ : outgoing_).data();
    std::byte* const received = (is_staged_ ? staged_incoming_ : incoming).data();
    const MPI_Comm comm = lattice_.comm.handle();
    int tag = 0;  // tells apart two messages between the same pair of ranks
    for (const Message& message : stage.messages) {
      ++tag;
      if (!needs_mpi(message)) continue;
      const int bytes = static_cast<int>(message.bytes);
      MPI_Irecv(received + message.offset, bytes, MPI_BYTE, message.from, tag, comm,
                &requests_.emplace_back());
      MPI_Isend(sent + message.offset, bytes, MPI_BYTE, message.to, tag, comm,
                &requests_.emplace_back());
    }
    start_queued_sum(lattice_);
  }

  void finish(const Stage& stage, std::size_t number, const Buffer& incoming) {
    if (requests_.empty()) return;
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    requests_.clear();
    if (!is_staged_) return;
    copy(queue_of(number), stage, incoming, Memory::device, staged_incoming_, Memory::pinned);
  }

  /// All ranges if they are staged, and else those that stay on this rank. Adjacent ones share a
  /// copy.
  void copy(const Queue& queue, const Stage& stage, const Buffer& to, Memory to_memory,
            const Buffer& from, Memory from_memory) const {
    std::size_t first = 0, end = 0;
    const auto copy_run = [&] {
      if (end == first) return;
      copy_bytes(queue, to.data() + first, to_memory, from.data() + first, from_memory,
                 end - first);
    };
    for (const Message& message : stage.messages) {
      if (needs_mpi(message) != is_staged_) continue;
      if (message.offset != end) {
        copy_run();
        first = message.offset;
      }
      end = message.offset + message.bytes;
    }
    copy_run();
  }

  const LatticeState& lattice_;
  Queue side_;
  Marker crossing_;
  std::vector<Marker> packed_;  ///< by stage
  bool is_staged_;
  Buffer outgoing_, incoming_, staged_outgoing_, staged_incoming_;
  std::vector<MPI_Request> requests_;
};

}  // namespace

void exchange(const LatticeState& lattice, std::span<const Stage> stages, const Buffer& incoming) {
  std::size_t bytes = 0;
  for (const Stage& stage : stages) {
    for (const Message& message : stage.messages) {
      require(message.bytes <= INT_MAX, "a halo message of ", message.bytes,
              " bytes is over MPI's limit: use more ranks");
      bytes = std::max(bytes, message.offset + message.bytes);
    }
  }
  HaloChannel& channel = lattice.workspace<HaloChannel>();
  channel.reserve(bytes);
  channel.run(stages, incoming);
}

Buffer reserve_exchange(const LatticeState& lattice, std::size_t bytes) {
  return lattice.workspace<HaloChannel>().shared_incoming(bytes);
}

std::byte* outgoing_buffer(const LatticeState& lattice) {
  return lattice.workspace<HaloChannel>().outgoing();
}

Buffer exchange(const LatticeState& lattice, std::span<const Message> messages, const Pack& pack) {
  Buffer incoming = reserve_exchange(lattice, messages.back().offset + messages.back().bytes);
  exchange(lattice, std::array{Stage{{messages.begin(), messages.end()}, pack}}, incoming);
  return incoming;
}

}  // namespace plaqos::detail
