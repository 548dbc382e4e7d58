#include "transfer_access.hpp"

namespace plaqos::detail {
namespace {

/// A thread takes one fine number of one part, and `Group` sources at a time.
template <int Group>
struct Prolong {
  TransferAccess p;
  LevelNumbers fine, coarse;
  int part;

  PLAQOS_INLINE void operator()(int thread) const {
    const int place = thread % p.places;
    const int number = thread / p.places % p.fine_numbers;
    const int aggregate = thread / p.places / p.fine_numbers;
    const int slot = p.place(aggregate, part, place).slot;
    if (slot < 0) return;
    const Quad* const row = p.quad(aggregate, 0) + p.row(part, number, place);
    for (int first = 0; first < fine.sources; first += Group) {
      std::array<std::array<Single, 4>, Group> sums{};
      for (int q = 0; q < p.quads; ++q) {
        const Quad columns = row[q * p.rows()];
        PLAQOS_UNROLL
        for (int s = 0; s < Group; ++s) {
          const Quad x = reinterpret_cast<Quad*>(coarse.of(first + s))[aggregate * p.quads + q];
          PLAQOS_UNROLL
          for (int i = 0; i < 4; ++i) sums[s][i] = multiply_add(columns[i], x[i], sums[s][i]);
        }
      }
      PLAQOS_UNROLL
      for (int s = 0; s < Group; ++s) {
        if (first + s >= fine.sources) break;
        fine.of(first + s)[p.fine_offset(fine, aggregate, slot, number)] =
            (sums[s][0] + sums[s][1]) + (sums[s][2] + sums[s][3]);
      }
    }
  }
};

/// A team takes one aggregate and `Group` sources; a thread four columns and a slice of the places.
template <int Group>
struct Restrict {
  TransferAccess p;
  LevelNumbers coarse, fine;
  int first_part, parts, fine_slots;
  int exits;  ///< that a place must have
  int slices, groups;

  PLAQOS_INLINE void operator()(const Team& team, void* scratch) const {
    const int aggregate = team.league_rank() / groups;
    const int first = team.league_rank() % groups * Group;
    const int numbers = 4 * p.quads;
    auto* const partial = static_cast<Single*>(scratch);

    for_each_item(team, slices * p.quads, [&](int item) {
      const int slice = item / p.quads;
      const int q = item % p.quads;
      const std::array<QuadSum<float>, Group> sums = add_up(aggregate, q, slice, first);
      PLAQOS_UNROLL
      for (int s = 0; s < Group; ++s) {
        PLAQOS_UNROLL
        for (int i = 0; i < 4; ++i) {
          partial[(slice * Group + s) * numbers + 4 * q + i] = sums[s].conjugate_product(i);
        }
      }
    });
    team.team_barrier();
    for_each_item(team, std::min(Group, fine.sources - first) * numbers, [&](int i) {
      coarse.of(first + i / numbers)[aggregate * numbers + i % numbers] =
          sum_of_slices(partial, slices, Group * numbers, i);
    });
  }

  PLAQOS_INLINE std::array<QuadSum<float>, Group> add_up(int aggregate, int q, int slice,
                                                         int first) const {
    std::array<QuadSum<float>, Group> sums;
    for (int k = 0; k < parts; ++k) {
      for (int place = slice; place < p.places; place += slices) {
        const Place site = p.place(aggregate, first_part + k, place);
        if (site.slot < 0 || (site.exits & exits) != exits) continue;
        const Quad* const columns = p.quad(aggregate, q) + p.row(first_part + k, 0, place);
        const int offset = p.fine_offset(fine, aggregate, k * fine_slots + site.slot, 0);
        for (int number = 0; number < p.fine_numbers; ++number) {
          const Quad quad = columns[number * p.places];
          PLAQOS_UNROLL
          for (int s = 0; s < Group; ++s) {
            sums[s].add(quad, fine.of(first + s)[offset + number * fine.step]);
          }
        }
      }
    }
    return sums;
  }
};

}  // namespace

void Transfer::prolong(const FieldSpan& fine, const FieldSpan& coarse) const {
  const TransferAccess p(*this);
  with_source_group(fine.sources, [&]<int Group>() {
    for (const Sites part : parities_in(fine.sites)) {
      launch(fine_.lattice->queue, "plaqos::prolong", p.aggregates * p.fine_numbers * p.places,
             Prolong<Group>{p, fine.on(part), coarse, parity_of(part)});
    }
  });
}

void Transfer::restrict(const FieldSpan& coarse, const FieldSpan& fine,
                        std::optional<int> exit) const {
  const TransferAccess p(*this);
  const int slices = std::clamp(team_parts(192) / p.quads, 1, p.places);
  with_source_group(fine.sources, [&]<int Group>() {
    const int groups = (fine.sources + Group - 1) / Group;
    const int items = slices * p.quads;
    launch_teams<192>(
        fine_.lattice->queue, "plaqos::restrict",
        {p.aggregates * groups, items, sizeof(Quad) * Group * items},
        Restrict<Group>{p, coarse, fine, parity_of(fine.sites), fine.sites == Sites::all ? 2 : 1,
                        fine_.slots, exit ? 1 << *exit : 0, slices, groups});
  });
}

}  // namespace plaqos::detail
