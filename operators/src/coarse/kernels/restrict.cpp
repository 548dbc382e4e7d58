#include <plaqos/core/detail/divisor.hpp>

#include "bays.hpp"

namespace plaqos::detail {
namespace {

/// A call of `restrict`.
struct Restriction {
  TransferAccess p;
  LevelNumbers coarse, fine;
  int first_part, parts, fine_slots;
  int exits;  ///< that a place must have

  /// Where the first number of a place lies, in P and in a fine source.
  struct Start {
    int row, offset;
  };

  PLAQOS_INLINE int numbers() const { return 4 * p.quads; }

  /// Of a place in the k-th part. The offset is negative if it counts as zero.
  PLAQOS_INLINE Start start(int aggregate, int k, int place) const {
    const Place site = p.place(aggregate, first_part + k, place);
    const bool counts = site.slot >= 0 && (site.exits & exits) == exits;
    return {p.row(first_part + k, 0, place),
            counts ? p.fine_offset(fine, aggregate, k * fine_slots + site.slot, 0) : -1};
  }
};

/// A team takes one aggregate. A thread takes four columns of P, and a *slice* of the places.
template <class Stored>
struct RestrictVector {
  Restriction call;
  int slices;

  PLAQOS_INLINE void operator()(const Team& team, void* scratch) const {
    const int aggregate = call.p.aggregate_at(team.league_rank());
    const TransferAccess& p = call.p;
    auto* const partial = static_cast<Single*>(scratch);
    for_each_item(team, slices * p.quads, [&](int item) {
      const int slice = item % slices, q = item / slices;
      const Stored* const columns = p.stored<Stored>(aggregate, q);
      QuadSum sum;
      for (int k = 0; k < call.parts; ++k) {
        for (int place = slice; place < p.places; place += slices) {
          const auto [row, offset] = call.start(aggregate, k, place);
          if (offset < 0) continue;
          for (int number = 0; number < p.fine_numbers; ++number) {
            const Quad quad = unpacked(columns[row + number * p.places]);
            sum.add(quad, call.fine.data[offset + number * call.fine.step]);
          }
        }
      }
      PLAQOS_UNROLL
      for (int i = 0; i < 4; ++i)
        partial[4 * (slice * p.quads + q) + i] =
            TransferAccess::scale<Stored> * sum.conjugate_product(i);
    });
    team.team_barrier();
    for_each_item(team, call.numbers(), [&](int i) {
      call.coarse.data[aggregate * call.numbers() + i] =
          sum_of_slices(partial, slices, call.numbers(), i);
    });
  }
};

/// A team takes `bay_rows` columns of P, and passes all the rows of a group through its bays.
template <int Columns>
struct RestrictBlock {
  struct Scratch {
    std::array<Bay, team_bays> bays;
    std::array<std::array<int, bay_rows>, team_bays> rows_of_p;
  };

  Restriction call;
  BayOrder order;
  const int* places;  ///< those that may count
  Divisor place_count;
  int teams_of_group;

  PLAQOS_INLINE void operator()(const Team& team, void* memory) const {
    Scratch& scratch = on_chip<Scratch>(memory);
    const int group = team.league_rank() / teams_of_group;
    const int first_column = team.league_rank() % teams_of_group * bay_rows;
    const int rows = call.parts * call.p.fine_numbers * place_count.value();
    // Conjugates. A thread that is a team by itself does the work of every warp.
    std::array<BayProduct<Columns>, teams_are_single ? team_bays : 1> sums;
    for (auto& own : sums) own = {team.team_rank() % warp_threads, call.fine.sources};
    for (int first = 0; first < rows; first += order.rows()) {
      for_each_bay_row(team, [&](int bay, int row) {
        const auto start =
            find(order.aggregate(call.p, group, bay), first + order.first_row(bay) + row);
        scratch.rows_of_p[bay][row] = start.row;
        fetch(scratch.bays[bay], row, start.offset);
      });
      team.team_barrier();
      for_each_warp_task(team, team_bays, [&](int bay, int /*lane*/) {
        add(sums[bay % sums.size()], scratch, order.aggregate(call.p, group, bay), bay,
            first_column);
      });
      team.team_barrier();
    }
    for_each_warp_task(team, team_bays, [&](int bay, int /*lane*/) {
      sums[bay % sums.size()].for_each([&](int row, int source, const TwoNumbers& numbers) {
        scratch.bays[bay].pair(row, source) = numbers;
      });
    });
    team.team_barrier();
    store(team, scratch, group, first_column);
  }

  /// Rows are ordered [part][fine number][listed place].
  PLAQOS_INLINE Restriction::Start find(int aggregate, int row) const {
    unsigned rest = row;
    const int place = places[place_count.divide(rest)];
    const int k = rest / call.p.fine_numbers, number = rest % call.p.fine_numbers;
    if (k >= call.parts) return {0, -1};
    const auto [first, offset] = call.start(aggregate, k, place);
    return {first + number * call.p.places, offset < 0 ? -1 : offset + number * call.fine.step};
  }

  PLAQOS_INLINE void fetch(Bay& bay, int row, int offset) const {
    std::array<Single, Columns> numbers{};
    if (offset >= 0) {
      PLAQOS_UNROLL
      for (int source = 0; source < Columns; ++source)
        numbers[source] = call.fine.of(source)[offset];
    }
    PLAQOS_UNROLL
    for (int source = 0; source < Columns; ++source) bay(row, source) = conj(numbers[source]);
  }

  PLAQOS_INLINE void add(BayProduct<Columns>& sums, Scratch& scratch, int aggregate, int bay,
                         int first_column) const {
    const auto& rows = scratch.rows_of_p[bay];
    const auto block = [&](int row, int k) {
      const int column = std::min(first_column + row, call.numbers() - 2);
      const Quad* const quads = call.p.quad(aggregate, column / 4);
      return TwoColumns{two_numbers(quads + rows[k], column % 4 / 2),
                        two_numbers(quads + rows[k + 1], column % 4 / 2)};
    };
    sums.add(bay_rows, 1, block,
             [&](int k, int source) { return scratch.bays[bay].pair(k, source); });
  }

  /// Adds up the bays of each block.
  PLAQOS_INLINE void store(const Team& team, Scratch& scratch, int group, int first_column) const {
    for_each_item(team, order.blocks * call.fine.sources * bay_rows, [&](int item) {
      const int row = item % bay_rows, block = item / bay_rows % order.blocks;
      const int source = item / bay_rows / order.blocks;
      if (first_column + row >= call.numbers()) return;
      Single sum{};
      for (int bay = block; bay < team_bays; bay += order.blocks)
        sum += scratch.bays[bay](row, source);
      const int aggregate = order.aggregate(call.p, group, block);
      call.coarse.of(source)[aggregate * call.numbers() + first_column + row] = conj(sum);
    });
  }
};

}  // namespace

void Transfer::restrict(const FieldSpan& coarse, const FieldSpan& fine,
                        std::optional<int> exit) const {
  const TransferAccess p(*this);
  const Queue& queue = fine_.lattice->queue;
  const Restriction call{p,
                         coarse,
                         fine,
                         parity_of(fine.sites),
                         fine.sites == Sites::all ? 2 : 1,
                         fine_.slots,
                         exit ? 1 << *exit : 0};
  if (fine.sources == 1) {
    const int slices = std::clamp(team_parts(192) / p.quads, 1, p.places);
    const int items = slices * p.quads;
    const auto start = [&](const auto& kernel) {
      launch_teams<192>(queue, "plaqos::restrict", {p.aggregates, items, sizeof(Quad) * items},
                        kernel);
    };
    return takes_rounded(fine) ? start(RestrictVector<Word>{call, slices})
                               : start(RestrictVector<Quad>{call, slices});
  }
  const BayOrder order(p, fine);
  const int list = exit.value_or(8), teams_of_group = (call.numbers() - 1) / bay_rows + 1;
  with_tile_columns(fine.sources, [&]<int Columns>() {
    launch_bay_teams(queue, "plaqos::restrict", order.groups * teams_of_group,
                     RestrictBlock<Columns>{
                         call, order, listed_places_.data<int>() + list_starts_[list],
                         Divisor(list_starts_[list + 1] - list_starts_[list]), teams_of_group});
  });
}

}  // namespace plaqos::detail
