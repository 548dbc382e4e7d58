#include <plaqos/core/detail/memory_hints.hpp>
#include <plaqos/core/detail/tile_product.hpp>

#include "coarse/coarse_kernels.hpp"
#include "quad.hpp"

namespace plaqos::detail {
namespace {

constexpr int most_threads = 512;

/// A CoarseHopCall. A team takes one site. To fill a GPU from few sites, the work is cut into
/// *slices*, whose results the team adds up.
template <class Stored>
struct CoarseSites {
  LevelNumbers out, in, y, z;
  Single a, y_factor, z_factor;
  Single* ghosts;         ///< [site][source][number]
  const int* slots;       ///< null for all
  const int* neighbours;  ///< null if the matrices act on the site itself
  const Stored* matrices;
  const float* scales;
  int per_site, first, count;
  Single* outgoing;  ///< like `ghosts`; null unless the result is packed
  std::array<int, 4> face_sites;
  int slices = 1;

  /// One matrix, and the sources that it multiplies.
  struct Term {
    const Stored* matrix;
    float scale;
    const Single* x;
    std::size_t stride;
  };

  PLAQOS_INLINE int slot_of(const Team& team) const {
    return slots != nullptr ? slots[team.league_rank()] : team.league_rank();
  }
  PLAQOS_INLINE int numbers() const { return in.site_numbers; }
  PLAQOS_INLINE int quads() const { return numbers() / 4; }
  PLAQOS_INLINE int length() const { return in.sources * numbers(); }

  PLAQOS_INLINE Term term(int slot, int k) const {
    const int index = per_site * slot + first + k;
    const int from = neighbours != nullptr ? neighbours[index] : slot;
    const std::size_t n = numbers();
    return {matrices + index * n * quads(), scales != nullptr ? scales[index] : 1,
            from >= 0 ? in.data + from * n : ghosts + ~from * in.sources * n,
            from >= 0 ? in.source_stride : n};
  }

  /// `partial` is [slice][source][number].
  PLAQOS_INLINE void finish(int slot, int source, int number, const Single* partial) const {
    const int i = slot * numbers() + number;
    Single sum{};
    if (norm2(y_factor) != 0) sum = y_factor * y.of(source)[i];
    if (norm2(z_factor) != 0) sum = multiply_add(z_factor, z.of(source)[i], sum);
    const int place = source * numbers() + number;
    sum = multiply_add(a, sum_of_slices(partial, slices, length(), place), sum);
    out.of(source)[i] = sum;
    if (outgoing == nullptr) return;
    // A site that has a ghost ahead is the ghost behind of that rank, and the reverse.
    PLAQOS_UNROLL
    for (int hop = 0; hop < 8; ++hop) {
      const int from = neighbours[8 * slot + hop];
      const int ghost = ~from + (is_forward(hop) ? 1 : -1) * face_sites[direction_of(hop)];
      if (from < 0) outgoing[ghost * length() + place] = sum;
    }
  }
};

/// For one source. A thread takes four rows, and runs of columns whose loads are in flight
/// together.
template <class Stored>
struct MatricesTimesVector {
  CoarseSites<Stored> sites;

  PLAQOS_INLINE void operator()(const Team& team, void* scratch) const {
    const int slot = sites.slot_of(team), cuts = sites.slices / sites.count;
    auto* const partial = static_cast<Single*>(scratch);
    for_each_item(team, sites.slices * sites.quads(), [&](int item) {
      const int slice = item / sites.quads(), quad = item % sites.quads();
      const auto term = sites.term(slot, slice / cuts);
      const QuadSum sum = multiply(term.matrix + quad, term.x, slice % cuts, cuts);
      auto* const rows = reinterpret_cast<TwoNumbers*>(partial) + 2 * item;
      rows[0] = {term.scale * sum.product(0), term.scale * sum.product(1)};
      rows[1] = {term.scale * sum.product(2), term.scale * sum.product(3)};
    });
    team.team_barrier();
    for_each_item(team, sites.numbers(), [&](int k) { sites.finish(slot, 0, k, partial); });
  }

  PLAQOS_INLINE QuadSum multiply(const Stored* rows, const Single* x, int cut, int cuts) const {
    constexpr int run = std::is_same_v<Stored, Word> ? 8 : 4;
    QuadSum sum;
    for (int column = run * cut; column < sites.numbers(); column += run * cuts) {
      std::array<Stored, run> stored;
      PLAQOS_UNROLL
      for (int j = 0; j < run; ++j) stored[j] = rows[(column + j) * sites.quads()];
      PLAQOS_UNROLL
      for (int j = 0; j < run; j += 2) {
        const TwoNumbers factors = *reinterpret_cast<const TwoNumbers*>(x + column + j);
        sum.add(unpacked(stored[j]), factors.first);
        sum.add(unpacked(stored[j + 1]), factors.second);
      }
    }
    return sum;
  }
};

/// For more. A warp takes one tile of the rows, and a slice is some of the matrices.
template <class Stored, int Columns>
struct MatricesTimesBlock {
  CoarseSites<Stored> sites;
  int tiles;

  PLAQOS_INLINE void operator()(const Team& team, void* scratch) const {
    const int slot = sites.slot_of(team), numbers = sites.numbers();
    auto* const partial = static_cast<Single*>(scratch);
    for_each_warp_task(team, sites.slices * tiles, [&](int task, int lane) {
      const int slice = task / tiles, tile = task % tiles;
      TileProduct<Columns> product(lane, sites.in.sources);
      for (int k = slice; k < sites.count; k += sites.slices) {
        const auto term = sites.term(slot, k);
        if (k + sites.slices < sites.count) fetch_ahead(term.matrix, tile * warp_threads + lane);
        add(product, term, tile * tile_rows);
      }
      Single* const result = partial + slice * sites.length() + tile * tile_rows;
      product.for_each([&](int row, int source, const TwoNumbers& rows) {
        if (tile * tile_rows + row >= numbers) return;
        *reinterpret_cast<TwoNumbers*>(result + source * numbers + row) = rows;
      });
    });
    team.team_barrier();
    for_each_warp_task(team, sites.in.sources, [&](int source, int lane) {
      for (int k = lane; k < numbers; k += warp_threads) sites.finish(slot, source, k, partial);
    });
  }

  /// The slice's next matrix. Its threads are too few to keep a GPU's memory busy by their loads.
  PLAQOS_INLINE void fetch_ahead(const Stored* matrix, int thread) const {
    constexpr int line = 128 / sizeof(Stored);
    const int size = sites.numbers() * sites.quads();
    for (int i = thread * line; i < size && !teams_are_single; i += tiles * warp_threads * line) {
      prefetch(matrix + sites.slices * size + i);
    }
  }

  PLAQOS_INLINE void add(TileProduct<Columns>& product,
                         const typename CoarseSites<Stored>::Term& term, int first_row) const {
    const int pairs = sites.numbers() / 2;
    const auto block = [&](int row, int k) {
      const int left = k * pairs + std::min((first_row + row) / 2, pairs - 1);
      return TwoColumns{two_numbers(term.matrix, left), two_numbers(term.matrix, left + pairs)};
    };
    product.add(sites.numbers(), term.scale, block, [&](int k, int source) {
      return *reinterpret_cast<const TwoNumbers*>(term.x + source * term.stride + k);
    });
  }
};

struct PackCoarseFaces {
  Single* outgoing;
  LevelNumbers in;
  const int* sent_slots;

  PLAQOS_INLINE void operator()(int i) const {
    const int vector = i / in.site_numbers;
    const int slot = sent_slots[vector / in.sources];
    if (slot >= 0) outgoing[i] = in.of(vector % in.sources)[in.offset(slot) + i % in.site_numbers];
  }
};

template <class Stored>
void launch_coarse_hop(const LevelShape& shape, const Queue& queue, const Piece& piece,
                       CoarseSites<Stored> sites) {
  const int teams = piece.runs != nullptr ? piece.run_count : shape.slots;
  const auto start = [&](int threads, const auto& kernel) {
    launch_teams<most_threads>(queue, "plaqos::coarse_hop",
                               {teams, threads, sizeof(Single) * sites.slices * sites.length()},
                               kernel);
  };
  if (sites.in.sources == 1) {
    constexpr int sites_to_fill_gpu = 1024;
    const int threads = team_parts(shape.slots < sites_to_fill_gpu ? most_threads : 192);
    sites.slices =
        sites.count * std::clamp(threads / (sites.count * sites.quads()), 1, sites.quads() / 2);
    return start(sites.slices * sites.quads(), MatricesTimesVector<Stored>{sites});
  }
  constexpr int warps_to_fill_gpu = 1 << 12;
  const int tiles = (sites.numbers() + tile_rows - 1) / tile_rows;
  while (2 * sites.slices <= team_parts(sites.count) &&
         sites.slices * tiles * shape.slots < warps_to_fill_gpu &&
         2 * sites.slices * sites.length() * sizeof(Single) < most_scratch_on_chip) {
    sites.slices *= 2;
  }
  with_tile_columns(sites.in.sources, [&]<int Columns>() {
    start(32 * sites.slices * tiles, MatricesTimesBlock<Stored, Columns>{sites, tiles});
  });
}

}  // namespace

void coarse_hop(const CoarseLinks& links, const CoarseHopCall& call) {
  const LevelShape& shape = links.shape;
  const CoarseMatrices& matrices = call.matrices;
  const bool hops = matrices.per_site > 1;
  const int part = parity_of(call.out.sites);
  const std::size_t first = std::size_t{1} * part * shape.slots * matrices.per_site;
  const std::size_t first_quad = first * shape.site_numbers() * shape.site_numbers() / 4;
  const GhostZone& zone = links.stencil.zone();
  const auto compute = [&](const Queue& queue, const Piece& piece) {
    const bool packs = piece.ghosts != nullptr && call.place != InChain::alone;
    std::byte* const outgoing = packs ? outgoing_buffer(*shape.lattice) : nullptr;
    const auto run = [&]<class Stored>(const Stored* numbers, const float* scales) {
      launch_coarse_hop<Stored>(
          shape, queue, piece,
          {call.out, call.in, call.y.field, call.z.field, cast<float>(call.a),
           cast<float>(call.y.factor), cast<float>(call.z.factor),
           reinterpret_cast<Single*>(piece.ghosts), piece.runs,
           hops ? links.stencil.neighbours(part) : nullptr, numbers + first_quad, scales,
           matrices.per_site, call.first, call.count, reinterpret_cast<Single*>(outgoing),
           zone.layout().layer_sites});
    };
    if (matrices.scales.bytes() == 0) return run(matrices.numbers.data<const Quad>(), nullptr);
    run(matrices.numbers.data<const Word>(), matrices.scales.data<float>() + first);
  };
  if (!hops) return compute(shape.lattice->queue, {0, call.in.sources, {}});

  const auto pack = [&](const Queue& queue, const Faces& faces) {
    if (call.place == InChain::later) return;
    const int numbers = call.in.sources * call.in.site_numbers;
    launch(queue, "plaqos::pack_coarse_faces", faces.ghosts * numbers,
           PackCoarseFaces{reinterpret_cast<Single*>(faces.outgoing) + faces.first_ghost * numbers,
                           call.in, zone.sent_sites(parity_of(call.in.sites)) + faces.first_ghost});
  };
  zone.run(
      {call.in.sources, call.in.site_numbers * static_cast<int>(sizeof(Single)), pack, compute});
}

}  // namespace plaqos::detail
