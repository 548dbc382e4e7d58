#include <algorithm>
#include <plaqos/comm/detail/free_bytes.hpp>
#include <plaqos/comm/detail/rank_groups.hpp>
#include <plaqos/core/detail/require.hpp>

#include "ranks.hpp"
#include "transport.hpp"

namespace plaqos::detail {
namespace {

/// The communicator of one group.
struct Split {
  Split(const Communicator& comm, int group, int place) {
    MPI_Comm_split(comm.handle(), group, place, &handle);
  }
  ~Split() { MPI_Comm_free(&handle); }
  Split(const Split&) = delete;
  Split& operator=(const Split&) = delete;

  MPI_Comm handle = MPI_COMM_NULL;
};

LatticeOptions options_like(const LatticeState& whole) {
  LatticeOptions options{.transport = whole.transport, .queue = whole.queue};
  for (int mu = 0; mu < 4; ++mu) {
    options.force_halo[mu] = whole.geometry.has_halo[mu] && whole.grid.shape()[mu] == 1;
  }
  return options;
}

/// Like every box, it begins at an even x and has an even x extent.
std::optional<Geometry> common_box(const Geometry& own, const Coordinates& origin,
                                   const Coordinates& extent) {
  Coordinates first{}, common{};
  for (int mu = 0; mu < 4; ++mu) {
    first[mu] = std::max(own.origin[mu], origin[mu]);
    common[mu] = std::min(own.origin[mu] + own.extent[mu], origin[mu] + extent[mu]) - first[mu];
    if (common[mu] <= 0) return std::nullopt;
  }
  return Geometry(own.global_extent, common, first, {});
}

std::int64_t units_of(const Geometry& box, const Share& share, const Cargo& cargo) {
  return std::int64_t{box.half_volume()} * cargo.parities * share.count;
}

}  // namespace

/// All that goes to one rank or comes from it, a parcel in each round.
struct RankGroups::Route {
  Parcel parcel(std::int64_t round, const Buffer& buffer) const {
    const std::int64_t first = round * units_each;
    const auto count = static_cast<int>(std::clamp<std::int64_t>(units - first, 0, units_each));
    return {overlap->box, first_item, first, count, buffer.data() + offset};
  }

  static std::size_t bytes_of(std::span<const Route> all) {
    return all.empty() ? 0 : all.back().offset + all.back().bytes;
  }

  const Overlap* overlap;
  int first_item;
  std::int64_t units, units_each;
  std::size_t offset, bytes;
};

RankGroups::RankGroups(const LatticeState& whole, int ranks_each, int round_bytes)
    : whole_(whole),
      messages_(whole.comm.handle()),
      round_bytes_(round_bytes),
      count_(whole.comm.size() / ranks_each) {
  const std::vector<int> by_node = ranks_by_node(whole.comm.nodes());
  const auto place =
      static_cast<int>(std::ranges::find(by_node, whole.comm.rank()) - by_node.begin());
  own_ = place / ranks_each;
  const Split split(whole.comm, own_, place);
  whole.comm.agree(
      [&] { lattice_.emplace(whole.geometry.global_extent, split.handle, options_like(whole)); });
  divide_memory_as(lattice().state(), whole);
  find_overlaps();
}

void RankGroups::find_overlaps() {
  struct Seat {
    Coordinates in_whole, in_group;
    Coordinates group_box;  ///< a group that spans nodes may have another grid
    int group;
  };
  const Geometry &whole = whole_.geometry, &group = lattice().state().geometry;
  const std::vector<Seat> seats =
      from_each_rank(whole_.comm, Seat{whole.origin, group.origin, group.extent, own_});
  for (int rank = 0; rank < std::ssize(seats); ++rank) {
    if (const auto box = common_box(whole, seats[rank].in_group, seats[rank].group_box)) {
      of_whole_box_.push_back({rank, seats[rank].group, *box});
    }
    if (const auto box = common_box(group, seats[rank].in_whole, whole.extent)) {
      of_group_box_.push_back({rank, own_, *box});
    }
  }
}

std::vector<Share> RankGroups::deal(int items) const {
  std::vector<Share> shares(count_);
  const int each = items / count_, left = items % count_;
  for (int group = 0; group < count_; ++group) {
    shares[group] = {group * each + std::min(group, left), each + (group < left ? 1 : 0)};
  }
  return shares;
}

std::vector<Share> RankGroups::all_for_each(int items) const {
  return std::vector<Share>(count_, {0, items});
}

void RankGroups::run(const std::function<void()>& work) const {
  // The guard leaves no rank of a group that has failed waiting within it, so to the whole lattice
  // the work is local.
  whole_.comm.agree([&] {
    try {
      lattice().state().comm.guard(work);
    } catch (const std::exception& error) {
      fail("in group ", own_ + 1, " of ", count_, ": ", error.what());
    }
  });
}

std::vector<RankGroups::Route> RankGroups::routes(Towards side, const Cargo& cargo,
                                                  std::int64_t rounds) const {
  std::vector<Route> all;
  std::size_t offset = 0;
  for (const Overlap& overlap : side == Towards::whole ? of_whole_box_ : of_group_box_) {
    const Share& share = cargo.shares[overlap.group];
    if (share.count == 0) continue;
    const std::int64_t units = units_of(overlap.box, share, cargo);
    const std::int64_t each = padded((units + rounds - 1) / rounds);
    const std::size_t bytes = each * cargo.unit_bytes;
    all.push_back({&overlap, side == Towards::whole ? share.first : 0, units, each, offset, bytes});
    offset += bytes;
  }
  return all;
}

void RankGroups::reserve(std::size_t bytes) const {
  const auto grow = [&](Buffer& buffer, Memory memory) {
    if (buffer.bytes() < bytes)
      buffer = Buffer(whole_.queue, "messages of groups", in_whole_blocks(bytes), memory);
  };
  whole_.comm.agree([&] {
    grow(outgoing_, Memory::device);
    grow(incoming_, Memory::device);
    if (whole_.transport != Transport::staged) return;
    grow(staged_outgoing_, Memory::pinned);
    grow(staged_incoming_, Memory::pinned);
  });
}

void RankGroups::move(Towards towards, const Cargo& cargo) const {
  // No rank sends or receives more than one in the group with the largest share.
  const std::int64_t most_bytes =
      cargo.unit_bytes * units_of(lattice().state().geometry,
                                  std::ranges::max(cargo.shares, {}, &Share::count), cargo);
  const std::int64_t rounds = (most_bytes + round_bytes_ - 1) / round_bytes_;
  const std::vector<Route> out =
      routes(towards == Towards::whole ? Towards::groups : Towards::whole, cargo, rounds);
  const std::vector<Route> in = routes(towards, cargo, rounds);
  reserve(std::max(Route::bytes_of(out), Route::bytes_of(in)));
  for (std::int64_t round = 0; round < rounds; ++round) {
    for (const Route& route : out) cargo.pack(route.parcel(round, outgoing_));
    exchange(out, in);
    for (const Route& route : in) cargo.unpack(route.parcel(round, incoming_));
  }
  whole_.queue.wait("plaqos: end a move between groups");
}

void RankGroups::exchange(std::span<const Route> out, std::span<const Route> in) const {
  const Queue& queue = whole_.queue;
  const bool is_staged = whole_.transport == Transport::staged;
  const Buffer& sent = is_staged ? staged_outgoing_ : outgoing_;
  const Buffer& received = is_staged ? staged_incoming_ : incoming_;
  if (is_staged) {
    copy_bytes(queue, sent.data(), Memory::pinned, outgoing_.data(), Memory::device,
               Route::bytes_of(out));
  }
  const auto stays = [&](const Route& route) {
    return !is_staged && route.overlap->rank == whole_.comm.rank();
  };
  if (const auto own = std::ranges::find_if(out, stays); own != out.end()) {
    copy_bytes(queue, incoming_.data() + std::ranges::find_if(in, stays)->offset, Memory::device,
               outgoing_.data() + own->offset, Memory::device, own->bytes);
  }
  // This also ends all that reads the messages of the round before.
  queue.wait("plaqos: pack for other groups before it is sent");
  std::vector<MPI_Request> requests;
  requests.reserve(in.size() + out.size());
  for (const Route& route : in) {
    if (stays(route)) continue;
    MPI_Irecv(received.data() + route.offset, static_cast<int>(route.bytes), MPI_BYTE,
              route.overlap->rank, 0, messages_.handle(), &requests.emplace_back());
  }
  for (const Route& route : out) {
    if (stays(route)) continue;
    MPI_Isend(sent.data() + route.offset, static_cast<int>(route.bytes), MPI_BYTE,
              route.overlap->rank, 0, messages_.handle(), &requests.emplace_back());
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  if (is_staged) {
    copy_bytes(queue, incoming_.data(), Memory::device, received.data(), Memory::pinned,
               Route::bytes_of(in));
  }
}

// All ranks take part in the same rounds, each at its own pace, up to the first in which none
// works.
void StopRequests::start_round(Phase own) {
  is_requested_ |= any_[0] != 0;
  any_ = {is_requested_ ? 1 : 0, own == Phase::working ? 1 : 0};
  MPI_Iallreduce(MPI_IN_PLACE, any_.data(), any_.size(), MPI_INT, MPI_MAX, comm_, &round_);
}

bool StopRequests::poll() {
  int has_ended = 0;
  MPI_Test(&round_, &has_ended, MPI_STATUS_IGNORE);
  if (has_ended != 0) start_round(Phase::working);
  return is_requested_;
}

void StopRequests::finish() {
  MPI_Wait(&round_, MPI_STATUS_IGNORE);
  while (any_[1] != 0) {
    start_round(Phase::finished);
    MPI_Wait(&round_, MPI_STATUS_IGNORE);
  }
}

}  // namespace plaqos::detail
