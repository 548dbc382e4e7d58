#pragma once

#include <plaqos/comm/detail/lattice_state.hpp>

namespace plaqos::detail {

/// The items, such as sources, that one group has of those on the whole lattice.
struct Share {
  int first, count;
};

enum class Towards { groups, whole };

/// A part of one message. Its units are the sites of `box`, of one parity after the other, and of
/// one item after the other.
struct Parcel {
  Geometry box;
  int first_item;  ///< in this rank's array
  std::int64_t first_unit;
  int units;
  std::byte* message;  ///< in device memory, with room for `padded(units)`
};

/// What is moved between the whole lattice and those of the groups.
struct Cargo {
  std::span<const Share> shares;  ///< for each group
  int parities;
  int unit_bytes;
  /// These queue a kernel.
  std::function<void(const Parcel&)> pack, unpack;
};

/// The ranks of a lattice in groups, each with a lattice of the same extents. A group's ranks
/// follow each other once those of each node are put together. Calls are collective over all the
/// groups. A workspace of the lattice.
class RankGroups {
 public:
  /// `ranks_each` divides the ranks. A rank sends and receives about `round_bytes` at a time.
  RankGroups(const LatticeState& whole, int ranks_each, int round_bytes = 32 << 20);

  const LatticeState& whole() const { return whole_; }
  /// That of this rank's group.
  const Lattice& lattice() const { return *lattice_; }
  int count() const { return count_; }
  int own() const { return own_; }

  /// Shares that differ by one item at most, the larger ones first.
  std::vector<Share> deal(int items) const;
  std::vector<Share> all_for_each(int items) const;

  /// Runs work that is collective within each group, and waits for the slowest however long that
  /// takes. If it throws in any group, every rank throws the error of one.
  void run(const std::function<void()>& work) const;

  /// Only ranks whose boxes overlap exchange messages.
  void move(Towards towards, const Cargo& cargo) const;

 private:
  friend class StopRequests;

  /// Sites that this rank has on one of its lattices, and `rank` on the other.
  struct Overlap {
    int rank;
    int group;  ///< to whose lattice they belong
    Geometry box;
  };
  struct Route;

  void find_overlaps();
  std::vector<Route> routes(Towards side, const Cargo& cargo, std::int64_t rounds) const;
  void reserve(std::size_t bytes) const;
  void exchange(std::span<const Route> out, std::span<const Route> in) const;

  const LatticeState& whole_;
  Duplicate messages_;
  int round_bytes_, count_, own_ = 0;
  std::optional<Lattice> lattice_;
  std::vector<Overlap> of_whole_box_, of_group_box_;
  mutable Buffer outgoing_, incoming_, staged_outgoing_, staged_incoming_;
};

/// Carries a request to stop from any rank to all, while no group waits for another. Between the
/// first `poll` and `finish` the groups may do nothing else together.
class StopRequests {
 public:
  explicit StopRequests(const RankGroups& groups) : comm_(groups.messages_.handle()) {}
  StopRequests(const StopRequests&) = delete;
  StopRequests& operator=(const StopRequests&) = delete;

  void request() { is_requested_ = true; }
  /// True once a request has reached this rank, which takes a few calls. It never waits.
  bool poll();
  /// Passes requests on until every rank has called it.
  void finish();

 private:
  enum class Phase { working, finished };
  void start_round(Phase own);

  MPI_Comm comm_;
  bool is_requested_ = false;
  MPI_Request round_ = MPI_REQUEST_NULL;
  /// Whether any rank has a request, and whether any is working.
  std::array<int, 2> any_{0, 1};
};

}  // namespace plaqos::detail
