#include <climits>
#include <plaqos/comm/detail/exchange.hpp>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/require.hpp>

namespace plaqos::detail {
namespace {

/// What all the exchanges of a lattice share. A workspace of the lattice.
struct HaloChannel {
  explicit HaloChannel(const LatticeState& lattice) : side(lattice.queue) {}

  SideQueue side;
  /// The largest so far. An exchange keeps those for which it made its requests.
  Buffer outgoing, incoming, staged_outgoing, staged_incoming;
};

}  // namespace

Exchange::Exchange(const LatticeState& lattice, const std::vector<Message>& messages)
    : side_(lattice.workspace<HaloChannel>().side) {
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

  staged_ = !mpi_ranges_.empty() &&
            (lattice.transport == Transport::staged ||
             (lattice.transport == Transport::automatic && !mpi_reads_device_memory()));
  HaloChannel& channel = lattice.workspace<HaloChannel>();
  const auto large_enough = [&](Buffer& shared, const char* label, Memory memory) {
    if (shared.bytes() < total) shared = Buffer(lattice.queue, label, total, memory);
    return shared;
  };
  lattice.comm.agree([&] {
    outgoing_ = large_enough(channel.outgoing, "outgoing halo", Memory::device);
    incoming_ = large_enough(channel.incoming, "incoming halo", Memory::device);
    if (!staged_) return;
    staged_outgoing_ =
        large_enough(channel.staged_outgoing, "staged outgoing halo", Memory::pinned);
    staged_incoming_ =
        large_enough(channel.staged_incoming, "staged incoming halo", Memory::pinned);
  });

  std::byte* const sent = (staged_ ? staged_outgoing_ : outgoing_).data();
  std::byte* const received = (staged_ ? staged_incoming_ : incoming_).data();
  int tag = 0;  // tells apart two messages between the same pair of ranks
  for (const Message& message : messages) {
    ++tag;
    if (!needs_mpi(message)) continue;
    const int bytes = static_cast<int>(message.bytes);
    MPI_Recv_init(received + message.offset, bytes, MPI_BYTE, message.from, tag,
                  lattice.comm.handle(), &requests_.emplace_back());
    MPI_Send_init(sent + message.offset, bytes, MPI_BYTE, message.to, tag, lattice.comm.handle(),
                  &requests_.emplace_back());
  }
}

Exchange::~Exchange() {
  if (!mpi_is_running()) return;
  for (MPI_Request& request : requests_) MPI_Request_free(&request);
}

void Exchange::copy(const std::vector<Range>& ranges, const Buffer& to, Memory to_memory,
                    const Buffer& from, Memory from_memory) const {
  for (const Range& range : ranges) {
    copy_bytes(side_.queue(), to.data() + range.offset, to_memory, from.data() + range.offset,
               from_memory, range.bytes);
  }
}

// A GPU must be given its interior kernel before the host waits for the pack, so there MPI starts
// in `receive`. The host has packed by now, and must start MPI before it computes.
void Exchange::send() {
  if (staged_) copy(mpi_ranges_, staged_outgoing_, Memory::pinned, outgoing_, Memory::device);
  copy(own_ranges_, incoming_, Memory::device, outgoing_, Memory::device);
  if (!runs_on_gpu()) start_requests();
}

void Exchange::start_requests() {
  if (requests_.empty()) return;
  // This also ends the last kernel that read the incoming buffer.
  side_.queue().wait("plaqos: pack the halo before it is sent");
  MPI_Startall(static_cast<int>(requests_.size()), requests_.data());
}

void Exchange::receive() {
  if (runs_on_gpu()) start_requests();
  if (!requests_.empty()) {
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  }
  if (staged_) copy(mpi_ranges_, incoming_, Memory::device, staged_incoming_, Memory::pinned);
  side_.join();
}

}  // namespace plaqos::detail
