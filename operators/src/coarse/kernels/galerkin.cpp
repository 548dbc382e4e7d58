#include "coarse/coarse_kernels.hpp"
#include "quad.hpp"

namespace plaqos::detail {
namespace {

struct StoreColumns {
  Single* site_terms;
  Single* hops;
  LevelNumbers columns;
  int hop;  ///< negative for the site terms
  int first_column;

  PLAQOS_INLINE void operator()(int i) const {
    const std::size_t n = columns.site_numbers;
    const std::size_t position = i / columns.site_numbers;
    for (int s = 0; s < columns.sources; ++s) {
      const std::size_t element = (first_column + s) * n + i % columns.site_numbers;
      const Single value = columns.of(s)[i];
      Single& term = site_terms[position * n * n + element];
      term = hop < 0 ? value : term - value;
      if (hop >= 0) hops[(8 * position + hop) * n * n + element] = value;
    }
  }
};

/// A team takes one site.
struct MirrorForwardHop {
  Single* site_terms;
  Single* hops;
  LevelShape shape;
  int mu;

  PLAQOS_INLINE void operator()(const Team& team, void* /*scratch*/) const {
    const int n = shape.site_numbers(), extent = shape.geometry.extent[mu];
    Coordinates x = shape.geometry.coordinates(team.league_rank());
    const std::size_t here = shape.position_of(x);
    x[mu] = (x[mu] + extent - 1) % extent;
    const std::size_t behind = shape.position_of(x);
    for_each_item(team, n * n, [&](int element) {
      const int column = element / n, row = element % n;
      const float sign = (2 * row < n) == (2 * column < n) ? 1 : -1;
      const Single value = sign * conj(hops[((8 * behind + 2 * mu) * n + row) * n + column]);
      hops[(8 * here + 2 * mu + 1) * n * n + element] = value;
      site_terms[here * n * n + element] -= value;
    });
  }
};

/// A team takes one hop of one site.
struct DivideHop {
  static constexpr int columns = 12;

  std::byte* divided;
  float* scales;  ///< null for single precision
  const Quad *inverses, *hops;
  int n;

  PLAQOS_INLINE int quads() const { return n * n / 4; }

  PLAQOS_INLINE void operator()(const Team& team, void* scratch) const {
    const std::size_t link = team.league_rank();
    Quad* const product = scales != nullptr ? static_cast<Quad*>(scratch)
                                            : reinterpret_cast<Quad*>(divided) + link * quads();
    multiply(team, reinterpret_cast<TwoNumbers*>(product), inverses + link / 8 * quads(),
             hops + link * quads());
    if (scales == nullptr) return;
    team.team_barrier();
    round(team, reinterpret_cast<Word*>(divided) + link * quads(), scales[link], product);
  }

  PLAQOS_INLINE void multiply(const Team& team, TwoNumbers* out, const Quad* left,
                              const Quad* right) const {
    const int tiles = (n - 1) / tile_rows + 1, pairs = n / 2;
    for_each_warp_task(team, tiles * ((n - 1) / columns + 1), [&](int task, int lane) {
      const int first_pair = task % tiles * tile_rows / 2, first_column = task / tiles * columns;
      TileProduct<columns> product(lane, std::min(n - first_column, int{columns}));
      const auto block = [&](int row, int k) {
        const int i = k * pairs + std::min(first_pair + row / 2, pairs - 1);
        return TwoColumns{two_numbers(left, i), two_numbers(left, i + pairs)};
      };
      product.add(n, 1, block, [&](int k, int j) {
        return two_numbers(right, (first_column + j) * pairs + k / 2);
      });
      product.for_each([&](int row, int j, const TwoNumbers& rows) {
        const int pair = first_pair + row / 2;
        if (pair < pairs) out[(first_column + j) * pairs + pair] = rows;
      });
    });
  }

  PLAQOS_INLINE void round(const Team& team, Word* rounded, float& scale,
                           const Quad* matrix) const {
    float largest = 0;
    for_each_item(team, quads(), [&](int q) {
      for (const float real : matrix[q].reals) largest = std::max(largest, std::abs(real));
    });
    team.team_reduce(Kokkos::Max<float>(largest));
    if (team.team_rank() == 0) scale = largest / fixed_max;
    const float inverse = largest > 1e-30F ? fixed_max / largest : 0;
    for_each_item(team, quads(), [&](int q) { rounded[q] = packed(matrix[q], inverse); });
  }
};

}  // namespace

void store_columns(const CoarseLinks& links, std::optional<int> hop, const FieldSpan& columns,
                   int first_column) {
  launch(links.shape.lattice->queue, "plaqos::store_coarse_columns", columns.numbers(),
         StoreColumns{links.site_terms.data<Single>(), links.hops.data<Single>(), columns,
                      hop.value_or(-1), first_column});
}

void mirror_forward_hop(const CoarseLinks& links, int mu) {
  const LevelShape& shape = links.shape;
  launch_teams(
      shape.lattice->queue, "plaqos::mirror_coarse_hop",
      {shape.geometry.volume, shape.site_numbers() * shape.site_numbers()},
      MirrorForwardHop{links.site_terms.data<Single>(), links.hops.data<Single>(), shape, mu});
}

CoarseMatrices divide_hops(const Buffer& inverses, const CoarseLinks& links) {
  const LatticeState& lattice = *links.shape.lattice;
  const int matrices = 8 * links.shape.positions(), n = links.shape.site_numbers();
  const bool rounds = links.precision == Precision::fixed16;
  CoarseMatrices divided{8, lattice.allocate("coarse hops", links.hops.bytes() / (rounds ? 2 : 1))};
  if (rounds) divided.scales = lattice.allocate("coarse hop scales", matrices * sizeof(float));
  launch_teams(lattice.queue, "plaqos::divide_coarse_hops",
               {matrices, 128, rounds ? sizeof(Single) * n * n : 0},
               DivideHop{divided.numbers.data(), divided.scales.data<float>(),
                         inverses.data<Quad>(), links.hops.data<Quad>(), n});
  return divided;
}

}  // namespace plaqos::detail
