#include <plaqos/core/detail/divisor.hpp>

#include "transfer_access.hpp"

namespace plaqos::detail {
namespace {

/// A thread takes one fine number of one part.
template <class Stored>
struct ProlongVector {
  TransferAccess p;
  LevelNumbers fine, coarse;
  int part;

  PLAQOS_INLINE void operator()(int thread) const {
    const int place = thread % p.places;
    const int number = thread / p.places % p.fine_numbers;
    const int aggregate = p.aggregate_at(thread / p.places / p.fine_numbers);
    const int slot = p.place(aggregate, part, place).slot;
    if (slot < 0) return;
    const int row = p.row(part, number, place);
    std::array<Single, 4> sums{};
    for (int q = 0; q < p.quads; ++q) {
      const Quad columns = unpacked(p.stored<Stored>(aggregate, q)[row]);
      const Quad x = reinterpret_cast<Quad*>(coarse.data)[aggregate * p.quads + q];
      PLAQOS_UNROLL
      for (int i = 0; i < 4; ++i) sums[i] = multiply_add(columns[i], x[i], sums[i]);
    }
    fine.data[p.fine_offset(fine, aggregate, slot, number)] =
        TransferAccess::scale<Stored> * ((sums[0] + sums[1]) + (sums[2] + sums[3]));
  }
};

/// A team takes one part of an aggregate, and a warp one tile of its rows.
template <int Columns>
struct ProlongBlock {
  TransferAccess p;
  LevelNumbers fine, coarse;
  int part;
  Divisor places;

  PLAQOS_INLINE void operator()(const Team& team, void* /*scratch*/) const {
    const int aggregate = p.aggregate_at(team.league_rank()), rows = p.fine_numbers * p.places;
    const Quad* const matrix = p.quad(aggregate, 0) + p.row(part, 0, 0);
    const int depth = 4 * p.quads;
    const auto sources = [&](int k, int source) {
      const Single* const x = coarse.of(source) + aggregate * depth + std::min(k, depth - 2);
      const TwoNumbers numbers = *reinterpret_cast<const TwoNumbers*>(x);
      return k < depth ? numbers : TwoNumbers{};
    };
    for_each_warp_task(team, (rows - 1) / tile_rows + 1, [&](int tile, int lane) {
      const auto block = [&](int row, int k) {
        const Quad* const column = matrix + std::min(k / 4, p.quads - 1) * p.rows();
        const int upper = std::min(tile * tile_rows + row, rows - 1);
        const TwoNumbers above = two_numbers(column + upper, k % 4 / 2);
        const TwoNumbers below = two_numbers(column + std::min(upper + 1, rows - 1), k % 4 / 2);
        return TwoColumns{{above.first, below.first}, {above.second, below.second}};
      };
      TileProduct<Columns> product(lane, fine.sources);
      product.add(depth, 1, block, sources);
      product.for_each([&](int row, int source, const TwoNumbers& numbers) {
        const int upper = offset(aggregate, tile * tile_rows + row);
        const int lower = offset(aggregate, tile * tile_rows + row + 1);
        Single* const out = fine.of(source);
        if (upper % 2 == 0 && lower == upper + 1) {
          *reinterpret_cast<TwoNumbers*>(out + upper) = numbers;
        } else {
          if (upper >= 0) out[upper] = numbers.first;
          if (lower >= 0) out[lower] = numbers.second;
        }
      });
    });
  }

  /// In a fine source, or -1 if the row stands for nothing.
  PLAQOS_INLINE int offset(int aggregate, unsigned row) const {
    const int slot = p.place(aggregate, part, places.divide(row)).slot;
    const auto number = static_cast<int>(row);
    return slot < 0 || number >= p.fine_numbers ? -1 : p.fine_offset(fine, aggregate, slot, number);
  }
};

}  // namespace

void Transfer::prolong(const FieldSpan& fine, const FieldSpan& coarse) const {
  const TransferAccess p(*this);
  const Queue& queue = fine_.lattice->queue;
  const int rows = p.fine_numbers * p.places;
  if (takes_rounded(fine)) {
    return launch(queue, "plaqos::prolong", p.aggregates * rows,
                  ProlongVector<Word>{p, fine, coarse, 0});
  }
  for (const Sites part : parities_in(fine.sites)) {
    if (fine.sources == 1) {
      launch(queue, "plaqos::prolong", p.aggregates * rows,
             ProlongVector<Quad>{p, fine.on(part), coarse, parity_of(part)});
      continue;
    }
    with_tile_columns(fine.sources, [&]<int Columns>() {
      launch_teams<256, 2>(
          queue, "plaqos::prolong", {p.aggregates, 2 * rows},
          ProlongBlock<Columns>{p, fine.on(part), coarse, parity_of(part), Divisor(p.places)});
    });
  }
}

}  // namespace plaqos::detail
