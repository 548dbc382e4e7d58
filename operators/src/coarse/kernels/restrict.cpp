#include "transfer_access.hpp"

namespace plaqos::detail {
namespace {

/// A call of `restrict`. A team takes one aggregate, and adds up the results of its *slices*.
struct Restriction {
  TransferAccess p;
  LevelNumbers coarse, fine;
  int first_part, parts, fine_slots;
  int exits;  ///< that a place must have
  int slices = 1;

  /// Where the first number of a place lies, in P and in a fine source.
  struct alignas(8) Start {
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

  /// `partial` is [slice][source][number].
  PLAQOS_INLINE void finish(const Team& team, int aggregate, const Single* partial) const {
    team.team_barrier();
    const int length = fine.sources * numbers();
    for_each_item(team, length, [&](int i) {
      coarse.of(i / numbers())[aggregate * numbers() + i % numbers()] =
          sum_of_slices(partial, slices, length, i);
    });
  }
};

/// A thread takes four columns of P, and a slice is some of the places.
template <class Stored>
struct RestrictVector {
  Restriction call;

  PLAQOS_INLINE void operator()(const Team& team, void* scratch) const {
    const int aggregate = call.p.aggregate_at(team.league_rank());
    const TransferAccess& p = call.p;
    auto* const partial = static_cast<Single*>(scratch);
    for_each_item(team, call.slices * p.quads, [&](int item) {
      const int slice = item % call.slices, q = item / call.slices;
      const Stored* const columns = p.stored<Stored>(aggregate, q);
      QuadSum sum;
      for (int k = 0; k < call.parts; ++k) {
        for (int place = slice; place < p.places; place += call.slices) {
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
    call.finish(team, aggregate, partial);
  }
};

/// A warp takes one tile of the columns of P, and a slice is some of the numbers at each place.
template <int Columns>
struct RestrictBlock {
  using Start = Restriction::Start;

  Restriction call;
  int tiles;

  PLAQOS_INLINE void operator()(const Team& team, void* scratch) const {
    const int aggregate = call.p.aggregate_at(team.league_rank());
    const int numbers = call.numbers(), length = call.fine.sources * numbers;
    auto* const partial = static_cast<Single*>(scratch);
    auto* const starts = reinterpret_cast<Start*>(partial + call.slices * length);
    const int count = list_places(team, aggregate, starts);
    for_each_warp_task(team, call.slices * tiles, [&](int task, int lane) {
      const int slice = task / tiles, first = task % tiles * tile_rows;
      TileProduct<Columns> product(lane, call.fine.sources);
      for (int number = slice; number < call.p.fine_numbers; number += call.slices) {
        add(product, aggregate, first, number, starts, count);
      }
      product.for_each([&](int row, int source, const TwoNumbers& conjugates) {
        if (first + row >= numbers) return;
        Single* const result = partial + slice * length + source * numbers + first + row;
        *reinterpret_cast<TwoNumbers*>(result) = {conj(conjugates.first), conj(conjugates.second)};
      });
    });
    call.finish(team, aggregate, partial);
  }

  /// Returns how many, which is a multiple of `tile_depth`.
  PLAQOS_INLINE int list_places(const Team& team, int aggregate, Start* starts) const {
    const int places = call.p.places, all = call.parts * places;
    for_each_item(team, all,
                  [&](int i) { starts[i] = call.start(aggregate, i / places, i % places); });
    team.team_barrier();
    int count = call.exits == 0 ? all : 0;
    if (team.team_rank() == 0) {
      for (int i = count; i < all; ++i) {
        if (starts[i].offset >= 0) starts[count++] = starts[i];
      }
      for (; count % tile_depth != 0; ++count) starts[count] = {0, -1};
    }
    team.team_broadcast(count, 0);
    team.team_barrier();
    return count;
  }

  /// Adds the conjugate of what one number of each place gives.
  PLAQOS_INLINE void add(TileProduct<Columns>& product, int aggregate, int first, int number,
                         const Start* starts, int count) const {
    const TransferAccess& p = call.p;
    const auto block = [&](int row, int k) {
      const int column = std::min(first + row, call.numbers() - 2);
      const Quad* const quads = p.quad(aggregate, column / 4) + number * p.places;
      return TwoColumns{two_numbers(quads + starts[k].row, column % 4 / 2),
                        two_numbers(quads + starts[k + 1].row, column % 4 / 2)};
    };
    product.add(count, 1, block, [&](int k, int source) {
      const Single* const x = call.fine.of(source) + number * call.fine.step;
      const auto at = [&](int offset) {
        const Single value = x[std::max(offset, 0)];  // a branch would hold back the next loads
        return offset >= 0 ? conj(value) : Single{};
      };
      return TwoNumbers{at(starts[k].offset), at(starts[k + 1].offset)};
    });
  }
};

}  // namespace

void Transfer::restrict(const FieldSpan& coarse, const FieldSpan& fine,
                        std::optional<int> exit) const {
  const TransferAccess p(*this);
  const Queue& queue = fine_.lattice->queue;
  Restriction call{p,
                   coarse,
                   fine,
                   parity_of(fine.sites),
                   fine.sites == Sites::all ? 2 : 1,
                   fine_.slots,
                   exit ? 1 << *exit : 0};
  if (fine.sources == 1) {
    call.slices = std::clamp(team_parts(192) / p.quads, 1, p.places);
    const int items = call.slices * p.quads;
    const auto start = [&](const auto& kernel) {
      launch_teams<192>(queue, "plaqos::restrict", {p.aggregates, items, sizeof(Quad) * items},
                        kernel);
    };
    return takes_rounded(fine) ? start(RestrictVector<Word>{call})
                               : start(RestrictVector<Quad>{call});
  }
  call.slices = team_parts(3);
  const int tiles = (call.numbers() - 1) / tile_rows + 1;
  const std::size_t bytes = sizeof(Single) * call.slices * fine.sources * call.numbers() +
                            sizeof(Restriction::Start) * (call.parts * p.places + tile_depth);
  with_tile_columns(fine.sources, [&]<int Columns>() {
    launch_teams<192, 3>(queue, "plaqos::restrict", {p.aggregates, 32 * call.slices * tiles, bytes},
                         RestrictBlock<Columns>{call, tiles});
  });
}

}  // namespace plaqos::detail
