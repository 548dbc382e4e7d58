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

  /// One number of N sources from `first_source`, whose loads are in flight together. `partial` is
  /// [slice][source][number].
  template <int N>
  PLAQOS_INLINE void finish(int slot, int first_source, int number, const Single* partial) const {
    const int i = slot * numbers() + number;
    std::array<Single, N> sums{};
    const auto add = [&](Single factor, const auto& term) {
      PLAQOS_UNROLL
      for (int s = 0; s < N; ++s) {
        sums[s] = multiply_add(factor, term(std::min(first_source + s, in.sources - 1)), sums[s]);
      }
    };
    if (norm2(y_factor) != 0) add(y_factor, [&](int source) { return y.of(source)[i]; });
    if (norm2(z_factor) != 0) add(z_factor, [&](int source) { return z.of(source)[i]; });
    for (int slice = 0; slice < slices; ++slice) {
      add(a, [&](int source) { return partial[slice * length() + source * numbers() + number]; });
    }
    PLAQOS_UNROLL
    for (int s = 0; s < N; ++s) {
      const int source = first_source + s;
      if (source >= in.sources) break;
      out.of(source)[i] = sums[s];
      if (outgoing != nullptr) send(slot, source * numbers() + number, sums[s]);
    }
  }

  PLAQOS_INLINE void send(int slot, int place, Single sum) const {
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
    for_each_item(team, sites.numbers(),
                  [&](int k) { sites.template finish<1>(slot, 0, k, partial); });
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

/// For more. A warp takes one *band* of `Tiles` tiles of rows, and a slice is some of the matrices.
template <class Stored, int Columns, int Tiles>
struct MatricesTimesBlock {
  using Product = TileProduct<Columns, Tiles>;

  CoarseSites<Stored> sites;
  int bands;

  PLAQOS_INLINE void operator()(const Team& team, void* scratch) const {
    const int slot = sites.slot_of(team), numbers = sites.numbers();
    auto* const partial = static_cast<Single*>(scratch);
    for_each_warp_task(team, sites.slices * bands, [&](int task, int lane) {
      const int slice = task / bands, first_row = task % bands * Product::rows;
      Product product(lane, sites.in.sources);
      for (int k = slice; k < sites.count; k += sites.slices) {
        const auto term = sites.term(slot, k);
        if (Tiles == 1 && k + sites.slices < sites.count) {
          fetch_ahead(term.matrix, task % bands * warp_threads + lane);
        }
        add(product, term, first_row);
      }
      Single* const result = partial + slice * sites.length() + first_row;
      product.for_each([&](int row, int source, const TwoNumbers& rows) {
        if (first_row + row >= numbers) return;
        *reinterpret_cast<TwoNumbers*>(result + source * numbers + row) = rows;
      });
    });
    team.team_barrier();
    constexpr int half = Columns / 2;
    for_each_item(team, (sites.in.sources > half ? 2 : 1) * numbers, [&](int item) {
      sites.template finish<half>(slot, item < numbers ? 0 : half, item % numbers, partial);
    });
  }

  /// The slice's next matrix. The loads of single tiles are too few to keep a GPU's memory busy.
  PLAQOS_INLINE void fetch_ahead(const Stored* matrix, int thread) const {
    constexpr int line = 128 / sizeof(Stored);
    const int size = sites.numbers() * sites.quads();
    for (int i = thread * line; i < size && !teams_are_single; i += bands * warp_threads * line) {
      prefetch(matrix + sites.slices * size + i);
    }
  }

  PLAQOS_INLINE void add(Product& product, const typename CoarseSites<Stored>::Term& term,
                         int first_row) const {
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

template <int MostThreads, class Kernel>
void launch_sites(const Queue& queue, int teams, int threads, const Kernel& kernel) {
  const std::size_t bytes = sizeof(Single) * kernel.sites.slices * kernel.sites.length();
  launch_teams<MostThreads>(queue, "plaqos::coarse_hop", {teams, threads, bytes}, kernel);
}

template <int Columns, int Tiles, class Stored>
void launch_bands(const LevelShape& shape, const Queue& queue, int teams,
                  CoarseSites<Stored> sites) {
  constexpr int warps_to_fill_gpu = 1 << 12;
  const int bands = (sites.numbers() - 1) / (Tiles * tile_rows) + 1;
  while (2 * sites.slices <= team_parts(sites.count) &&
         sites.slices * bands * shape.slots < warps_to_fill_gpu &&
         2 * sites.slices * sites.length() * sizeof(Single) < most_scratch_on_chip) {
    sites.slices *= 2;
  }
  // A lower limit on the team leaves each thread the registers for three tiles.
  launch_sites<Tiles == 1 ? most_threads : 384>(
      queue, teams, 32 * sites.slices * bands,
      MatricesTimesBlock<Stored, Columns, Tiles>{sites, bands});
}

template <class Stored>
void launch_coarse_hop(const LevelShape& shape, const Queue& queue, const Piece& piece,
                       CoarseSites<Stored> sites) {
  constexpr int sites_to_fill_gpu = 1024;
  const int teams = piece.runs != nullptr ? piece.run_count : shape.slots;
  if (sites.in.sources == 1) {
    const int threads = team_parts(shape.slots < sites_to_fill_gpu ? most_threads : 192);
    sites.slices =
        sites.count * std::clamp(threads / (sites.count * sites.quads()), 1, sites.quads() / 2);
    return launch_sites<most_threads>(queue, teams, sites.slices * sites.quads(),
                                      MatricesTimesVector<Stored>{sites});
  }
  with_tile_columns(sites.in.sources, [&]<int Columns>() {
    // The default first coarse level, whose sites are many enough for a warp to take all rows.
    if constexpr (!teams_are_single && Columns == 12 && std::same_as<Stored, Word>) {
      if (sites.numbers() == 3 * tile_rows && shape.slots >= sites_to_fill_gpu) {
        return launch_bands<Columns, 3>(shape, queue, teams, sites);
      }
    }
    launch_bands<Columns, 1>(shape, queue, teams, sites);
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
    launch(queue, "plaqos::pack_coarse_faces", zone.layout().sites() * numbers,
           PackCoarseFaces{reinterpret_cast<Single*>(faces.outgoing), call.in,
                           zone.sent_sites(parity_of(call.in.sites))});
  };
  zone.run(
      {call.in.sources, call.in.site_numbers * static_cast<int>(sizeof(Single)), pack, compute});
}

}  // namespace plaqos::detail
