#include <plaqos/core/detail/divisor.hpp>

#include "bays.hpp"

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

/// A team fills its bays once, with rows of one part.
template <int Columns>
struct ProlongBlock {
  using Scratch = std::array<Bay, team_bays>;

  TransferAccess p;
  BayOrder order;
  LevelNumbers fine, coarse;
  int part;
  Divisor places, teams_of_group;

  PLAQOS_INLINE int rows() const { return p.fine_numbers * p.places; }

  PLAQOS_INLINE void operator()(const Team& team, void* scratch) const {
    Scratch& bays = on_chip<Scratch>(scratch);
    unsigned group = team.league_rank();
    const int member = teams_of_group.divide(group), first = member * order.rows();
    for_each_warp_task(team, team_bays, [&](int bay, int lane) {
      const auto product =
          multiply(order.aggregate(p, group, bay), first + order.first_row(bay), lane);
      product.for_each([&](int row, int source, const TwoNumbers& numbers) {
        bays[bay].pair(row, source) = numbers;
      });
    });
    team.team_barrier();
    for_each_bay_row(team, [&](int bay, int row) {
      const int place = offset(order.aggregate(p, group, bay), first + order.first_row(bay) + row);
      for (int source = 0; source < fine.sources && place >= 0; ++source) {
        fine.of(source)[place] = bays[bay](row, source);
      }
    });
  }

  /// The rows of one bay. Those past the end repeat the last.
  PLAQOS_INLINE BayProduct<Columns> multiply(int aggregate, int first, int lane) const {
    const Quad* const matrix = p.quad(aggregate, 0) + p.row(part, 0, 0);
    const int depth = 4 * p.quads;
    const auto block = [&](int row, int k) {
      const Quad* const column = matrix + std::min(k / 4, p.quads - 1) * p.rows();
      const TwoNumbers above = two_numbers(column + std::min(first + row, rows() - 1), k % 4 / 2);
      const TwoNumbers below =
          two_numbers(column + std::min(first + row + 1, rows() - 1), k % 4 / 2);
      return TwoColumns{{above.first, below.first}, {above.second, below.second}};
    };
    BayProduct<Columns> product(lane, fine.sources);
    product.add(depth, 1, block, [&](int k, int source) {
      const Single* const x = coarse.of(source) + aggregate * depth + std::min(k, depth - 2);
      const TwoNumbers numbers = *reinterpret_cast<const TwoNumbers*>(x);
      return k < depth ? numbers : TwoNumbers{};
    });
    return product;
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
    const BayOrder order(p, fine);
    const int teams_of_group = (rows - 1) / order.rows() + 1;
    with_tile_columns(fine.sources, [&]<int Columns>() {
      launch_bay_teams(queue, "plaqos::prolong", order.groups * teams_of_group,
                       ProlongBlock<Columns>{p, order, fine.on(part), coarse, parity_of(part),
                                             Divisor(p.places), Divisor(teams_of_group)});
    });
  }
}

}  // namespace plaqos::detail
