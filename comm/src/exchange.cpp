#include <algorithm>
#include <climits>
#include <plaqos/comm/detail/exchange.hpp>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/require.hpp>

namespace plaqos::detail {
namespace {

/// What all the exchanges of a lattice share. A workspace of the lattice.
class HaloChannel {
 public:
  explicit HaloChannel(const LatticeState& lattice)
      : lattice_(lattice),
        side_(lattice.queue),
        is_staged_(lattice.transport == Transport::staged) {}

  /// Returns an incoming buffer that nobody holds.
  Buffer reserve(std::size_t bytes) {
    lattice_.grow(outgoing_, "outgoing halo", bytes);
    if (is_staged_) {
      lattice_.grow(staged_outgoing_, "staged outgoing halo", bytes, Memory::pinned);
      lattice_.grow(staged_incoming_, "staged incoming halo", bytes, Memory::pinned);
    }
    const auto free =
        std::ranges::find_if(incoming_, [](const Buffer& b) { return b.owners() <= 1; });
    Buffer& incoming = free != incoming_.end() ? *free : incoming_.emplace_back();
    lattice_.grow(incoming, "incoming halo", bytes);
    return incoming;
  }

  void run(std::span<const Message> messages, const Buffer& incoming, const Pack& pack,
           const std::function<void()>& meanwhile) {
    side_.fork();
    pack(side_.queue(), outgoing_.data());
    if (is_staged_) {
      copy(messages, staged_outgoing_, Memory::pinned, outgoing_, Memory::device);
    } else {
      copy(messages, incoming, Memory::device, outgoing_, Memory::device);
    }
    // Messages that were left open would land in the buffers of the next exchange.
    std::exception_ptr failure;
    overlap([&] { start(messages, incoming); },
            [&] {
              try {
                if (meanwhile) meanwhile();
              } catch (...) {
                failure = std::current_exception();
              }
            });
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    if (is_staged_) copy(messages, incoming, Memory::device, staged_incoming_, Memory::pinned);
    side_.join();
    if (failure) std::rethrow_exception(failure);
  }

 private:
  bool needs_mpi(const Message& message) const {
    return is_staged_ || message.to != lattice_.comm.rank();
  }

  /// All ranges if they are staged, and else those that stay on this rank. Adjacent ones share a
  /// copy.
  void copy(std::span<const Message> messages, const Buffer& to, Memory to_memory,
            const Buffer& from, Memory from_memory) const {
    std::size_t first = 0, end = 0;
    const auto copy_run = [&] {
      if (end == first) return;
      copy_bytes(side_.queue(), to.data() + first, to_memory, from.data() + first, from_memory,
                 end - first);
    };
    for (const Message& message : messages) {
      if (needs_mpi(message) != is_staged_) continue;
      if (message.offset != end) {
        copy_run();
        first = message.offset;
      }
      end = message.offset + message.bytes;
    }
    copy_run();
  }

  void start(std::span<const Message> messages, const Buffer& incoming) {
    std::byte* const sent = (is_staged_ ? staged_outgoing_ : outgoing_).data();
    std::byte* const received = (is_staged_ ? staged_incoming_ : incoming).data();
    const MPI_Comm comm = lattice_.comm.handle();
    requests_.clear();
    int tag = 0;  // tells apart two messages between the same pair of ranks
    for (const Message& message : messages) {
      ++tag;
      if (!needs_mpi(message)) continue;
      // This also ends the last kernel that read the incoming buffer.
      if (requests_.empty()) side_.queue().wait("plaqos: pack the halo before it is sent");
      const int bytes = static_cast<int>(message.bytes);
      MPI_Irecv(received + message.offset, bytes, MPI_BYTE, message.from, tag, comm,
                &requests_.emplace_back());
      MPI_Isend(sent + message.offset, bytes, MPI_BYTE, message.to, tag, comm,
                &requests_.emplace_back());
    }
  }

  const LatticeState& lattice_;
  SideQueue side_;
  bool is_staged_;
  Buffer outgoing_, staged_outgoing_, staged_incoming_;
  std::vector<Buffer> incoming_;
  std::vector<MPI_Request> requests_;
};

}  // namespace

Buffer exchange(const LatticeState& lattice, std::span<const Message> messages, const Pack& pack,
                const std::function<void()>& meanwhile) {
  for (const Message& message : messages) {
    require(message.bytes <= INT_MAX, "a halo message of ", message.bytes,
            " bytes is over MPI's limit: use more ranks");
  }
  HaloChannel& channel = lattice.workspace<HaloChannel>();
  Buffer incoming = channel.reserve(messages.back().offset + messages.back().bytes);
  channel.run(messages, incoming, pack, meanwhile);
  return incoming;
}

void reserve_exchange(const LatticeState& lattice, std::size_t bytes) {
  lattice.workspace<HaloChannel>().reserve(bytes);
}

}  // namespace plaqos::detail
