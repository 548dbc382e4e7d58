#include <climits>
#include <plaqos/comm/detail/exchange.hpp>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/require.hpp>

namespace plaqos::detail {

Exchange::Exchange(const LatticeState& lattice, const std::vector<Message>& messages)
    : queue_(lattice.queue) {
  const auto needs_mpi = [&](const Message& message) {
    return message.to != lattice.comm.rank() || lattice.transport == Transport::staged;
  };
  std::size_t total = 0;
  for (const Message& message : messages) {
    require(message.bytes <= INT_MAX, "a halo message of ", message.bytes,
            " bytes is over MPI's limit: use more ranks");
    // Adjacent ranges share one copy.
    std::vector<Range>& ranges = needs_mpi(message) ? mpi_ranges_ : own_ranges_;
    if (ranges.empty() || ranges.back().offset + ranges.back().bytes != message.offset) {
      ranges.push_back({message.offset, 0});
    }
    ranges.back().bytes += message.bytes;
    total = message.offset + message.bytes;
  }

  const bool staged = !mpi_ranges_.empty() &&
                      (lattice.transport == Transport::staged ||
                       (lattice.transport == Transport::automatic && !mpi_reads_device_memory()));
  lattice.comm.agree([&] {
    outgoing_ = Buffer(queue_, "outgoing halo", total, Memory::device);
    incoming_ = Buffer(queue_, "incoming halo", total, Memory::device);
    if (!staged) return;
    staging_queue_ = side_queue(queue_);
    staged_outgoing_ = Buffer(queue_, "staged outgoing halo", total, Memory::pinned);
    staged_incoming_ = Buffer(queue_, "staged incoming halo", total, Memory::pinned);
  });

  std::byte* const send = (staged ? staged_outgoing_ : outgoing_).data();
  std::byte* const receive = (staged ? staged_incoming_ : incoming_).data();
  int tag = 0;  // tells apart two messages between the same pair of ranks
  for (const Message& message : messages) {
    ++tag;
    if (!needs_mpi(message)) continue;
    const int bytes = static_cast<int>(message.bytes);
    MPI_Recv_init(receive + message.offset, bytes, MPI_BYTE, message.from, tag,
                  lattice.comm.handle(), &requests_.emplace_back());
    MPI_Send_init(send + message.offset, bytes, MPI_BYTE, message.to, tag, lattice.comm.handle(),
                  &requests_.emplace_back());
  }
}

Exchange::~Exchange() {
  if (!mpi_is_running()) return;
  for (MPI_Request& request : requests_) MPI_Request_free(&request);
}

void Exchange::copy(const Queue& queue, const std::vector<Range>& ranges, const Buffer& to,
                    Memory to_memory, const Buffer& from, Memory from_memory) {
  for (const Range& range : ranges) {
    copy_bytes(queue, to.data() + range.offset, to_memory, from.data() + range.offset, from_memory,
               range.bytes);
  }
}

void Exchange::start() {
  if (!requests_.empty()) {
    // This also ends the last kernel that read the incoming buffer.
    queue_.wait("plaqos: pack the halo before it is sent");
    if (staging_queue_) {
      copy(*staging_queue_, mpi_ranges_, staged_outgoing_, Memory::pinned, outgoing_,
           Memory::device);
    } else {
      MPI_Startall(static_cast<int>(requests_.size()), requests_.data());
    }
  }
  copy(queue_, own_ranges_, incoming_, Memory::device, outgoing_, Memory::device);
}

void Exchange::finish() {
  if (requests_.empty()) return;
  const int count = static_cast<int>(requests_.size());
  if (staging_queue_) {
    staging_queue_->wait("plaqos: stage the halo on the host");
    MPI_Startall(count, requests_.data());
  }
  MPI_Waitall(count, requests_.data(), MPI_STATUSES_IGNORE);
  if (staging_queue_) {
    copy(*staging_queue_, mpi_ranges_, incoming_, Memory::device, staged_incoming_, Memory::pinned);
    staging_queue_->wait("plaqos: bring the halo to the device");
  }
}

}  // namespace plaqos::detail
