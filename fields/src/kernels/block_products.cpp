// Each launch takes a few sources of Y, as many as fit the registers, and reads all of X once.

#include <plaqos/core/detail/memory_hints.hpp>
#include <plaqos/fields/detail/block_products.hpp>
#include <plaqos/fields/detail/each_vector.hpp>

namespace plaqos::detail {
namespace {

using SingleVectors = SiteVectors<Precision::float32, 1>;

/// Calls `action.template operator()<Real, Vectors, Width>(first)` for each tile of y's sources.
template <class Action>
void for_each_tile(const FieldSpan& x, const FieldSpan& y, const Action& action) {
  const auto run = [&]<class Real, class Vectors>() {
    constexpr int wide = 48 / sizeof(Real);
    int first = 0;
    for (; y.sources - first > 2; first += wide)
      action.template operator()<Real, Vectors, wide>(first);
    for (; first < y.sources; ++first) action.template operator()<Real, Vectors, 1>(first);
  };
  // With no branch on the precision, a GPU can load ahead.
  if (x.precision == Precision::float32 && y.precision == Precision::float32) {
    return run.template operator()<float, SingleVectors>();
  }
  with_widest_real([&]<class Real>() { run.template operator()<Real, AnyVectors<Real>>(); }, x, y);
}

/// A team takes one chunk of the records, and each of its warps a few sources of X. They share Y,
/// which they put into scratch memory a stage at a time.
template <class Real, class Vectors, int Width>
struct GramChunks {
  static constexpr int threads = 128, teams = 3, rows = 16 / sizeof(Real);
  static constexpr int warps = teams_are_single ? 1 : threads / warp_threads;
  static constexpr int team_rows = warps * rows;
  static constexpr int stage = 3 * warp_threads, ahead = 64;  // records; X is prefetched so far
  /// The records that are added before going to double: about 64 for each thread.
  static constexpr int run = (64 * warp_threads + stage - 1) / stage * stage;
  using Stage = std::array<std::array<Complex<Real>, stage>, 3 * Width>;
  using Sums = std::array<Complex<Real>, rows * Width>;

  Vectors x, y;
  int x_sources, y_sources;
  int row_groups, records, chunks, chunk_length;
  std::int64_t record_bytes;  ///< of X
  Complex<double>* partial;   ///< [source of x][source of y][chunk]

  PLAQOS_INLINE void operator()(const Team& team, void* scratch) const {
    const int lane = team.team_rank() % warp_threads;
    const int first_row =
        team.league_rank() % row_groups * team_rows + team.team_rank() / warp_threads * rows;
    const int chunk = team.league_rank() / row_groups;
    const int end = std::min(records, (chunk + 1) * chunk_length);
    // The lanes of a warp share out its results.
    std::array<Complex<double>, (rows * Width + warp_threads - 1) / warp_threads> totals{};
    for (int begin = chunk * chunk_length; begin < end; begin += run) {
      const Sums sums =
          add_up(team, on_chip<Stage>(scratch), first_row, begin, std::min(end, begin + run));
      PLAQOS_UNROLL
      for (int k = 0; k < rows * Width; ++k) {
        const Complex<double> sum{warp_sum(sums[k].re), warp_sum(sums[k].im)};
        if (lane == k % warp_threads) totals[k / warp_threads] += sum;
      }
    }
    for (int k = lane; const Complex<double>& total : totals) {
      const int row = first_row + k / Width, column = k % Width;
      if (k < rows * Width && row < x_sources && column < y_sources)
        partial[(row * y_sources + column) * chunks + chunk] = total;
      k += warp_threads;
    }
  }

  /// Past the last source or record it repeats that, so that no branch keeps the loads apart.
  PLAQOS_INLINE void fill(const Team& team, Stage& staged, int first, int count) const {
    PLAQOS_UNROLL
    for (int k = 0; k < (Width + warps - 1) / warps; ++k) {
      const int j = std::min(k * warps + team.team_rank() / warp_threads, Width - 1);
      PLAQOS_UNROLL
      for (int tile = 0; tile < stage; tile += warp_threads) {
        const int i = tile + team.team_rank() % warp_threads;
        const ColourVector<Real> v =
            y.load(std::min(j, y_sources - 1), first + std::min(i, count - 1));
        for (int c = 0; c < 3; ++c) staged[3 * j + c][i] = v[c];
      }
    }
  }

  PLAQOS_INLINE Sums add_up(const Team& team, Stage& staged, int first_row, int begin,
                            int end) const {
    Sums sums{};
    for (int first = begin; first < end; first += stage) {
      const int count = std::min(int{stage}, end - first);
      team.team_barrier();
      fill(team, staged, first, count);
      team.team_barrier();
      if (first_row >= x_sources) continue;
      PLAQOS_KEEP_LOOP
      for (int i = team.team_rank() % warp_threads; i < count; i += warp_threads) {
        std::array<ColourVector<Real>, rows> left;
        PLAQOS_UNROLL
        for (int r = 0; r < rows; ++r) {
          const int row = std::min(first_row + r, x_sources - 1);
          left[r] = conj(x.load(row, first + i));
          prefetch(x.data + row * x.source_stride +
                   record_bytes * std::min(first + i + ahead, end - 1));
        }
        PLAQOS_UNROLL
        for (int k = 0; k < 3 * Width; ++k) {
          const int c = k / Width, j = k % Width;
          const Complex<Real> right = staged[3 * j + c][i];
          PLAQOS_UNROLL
          for (int r = 0; r < rows; ++r)
            sums[r * Width + j] = multiply_add(left[r][c], right, sums[r * Width + j]);
        }
      }
    }
    return sums;
  }
};

struct ChunkTerms {
  const Complex<double>* partial;
  int chunks;

  PLAQOS_INLINE std::array<double, 2> operator()(int element, int chunk) const {
    const Complex<double> term = partial[element * chunks + chunk];
    return {term.re, term.im};
  }
};

/// A workspace of the lattice.
struct GramPartials {
  explicit GramPartials(const LatticeState& /*lattice*/) {}

  Buffer buffer;
};

/// This rank's share of X† Y, for at most `Width` sources of Y.
template <class Real, class Vectors, int Width>
Coefficients local_gram(const FieldSpan& x, const FieldSpan& y) {
  using Kernel = GramChunks<Real, Vectors, Width>;
  constexpr int teams_to_fill_gpu = 1 << 12, most_chunks = 1 << 11;
  const LatticeState& lattice = *x.lattice;
  const int row_groups = (x.sources + Kernel::team_rows - 1) / Kernel::team_rows;
  const int wanted = std::clamp(teams_to_fill_gpu / row_groups, 1, most_chunks);
  const int chunk_length = ((x.records() - 1) / (wanted * Kernel::stage) + 1) * Kernel::stage;
  const int chunks = (x.records() + chunk_length - 1) / chunk_length;

  Coefficients products(x.sources * y.sources);
  Buffer& partial = lattice.workspace<GramPartials>().buffer;
  lattice.grow(partial, "partial block products",
               products.size() * chunks * sizeof(Complex<double>));
  launch_teams<Kernel::threads, Kernel::teams>(
      lattice.queue, "plaqos::gram",
      {chunks * row_groups, Kernel::threads, sizeof(typename Kernel::Stage)},
      Kernel{Vectors(x), Vectors(y), x.sources, y.sources, row_groups, x.records(), chunks,
             chunk_length, vector_bytes(x.precision), partial.data<Complex<double>>()});
  reduce_locally<Combine::sum, 2>(
      lattice, "plaqos::gram_chunks", chunks, ChunkTerms{partial.data<Complex<double>>(), chunks},
      {reinterpret_cast<double*>(products.data()), 2 * products.size()});
  return products;
}

/// One row of a tile of A, which moves in whole words.
template <class Real, int Width>
struct alignas(16) TileRow {
  std::array<Complex<Real>, Width> numbers;
};

template <class Real, class Vectors, int Width>
struct AddCombinations {
  /// Sources of X whose loads are in flight together.
  static constexpr int ahead = 32 / sizeof(Real);

  AnyVectors<Real> y;
  Vectors x;
  const TileRow<Real, Width>* a;  ///< with rows of zeros up to a multiple of `ahead`
  int x_sources, y_sources;

  PLAQOS_INLINE void operator()(int i) const {
    std::array<ColourVector<Real>, Width> sums{};
    for (int first = 0; first < x_sources; first += ahead) {
      std::array<ColourVector<Real>, ahead> v;
      PLAQOS_UNROLL
      for (int k = 0; k < ahead; ++k) v[k] = x.load(std::min(first + k, x_sources - 1), i);
      PLAQOS_UNROLL
      for (int k = 0; k < ahead; ++k) {
        const TileRow<Real, Width> row = a[first + k];
        PLAQOS_UNROLL
        for (int j = 0; j < Width; ++j) sums[j] = multiply_add(row.numbers[j], v[k], sums[j]);
      }
    }
    PLAQOS_UNROLL
    for (int j = 0; j < Width; ++j) {
      if (j < y_sources) y.store(j, i, y.load(j, i) + sums[j]);
    }
  }
};

}  // namespace

Coefficients gram(const FieldSpan& x, const FieldSpan& y) {
  const std::size_t columns = y.sources;
  Coefficients products(x.sources * columns);
  for_each_tile(x, y, [&]<class Real, class Vectors, int Width>(int first) {
    const int count = std::min(Width, y.sources - first);
    const Coefficients tile = local_gram<Real, Vectors, Width>(x, y.slice(first, count));
    for (int row = 0; row < x.sources; ++row) {
      std::copy_n(&tile[row * count], count, &products[row * columns + first]);
    }
  });
  x.lattice->comm.combine(Combine::sum,
                          {reinterpret_cast<double*>(products.data()), 2 * products.size()});
  return products;
}

void add_combinations(const FieldSpan& y, const FieldSpan& x,
                      std::span<const std::complex<double>> a) {
  const std::size_t columns = y.sources;
  for_each_tile(x, y, [&]<class Real, class Vectors, int Width>(int first) {
    using Kernel = AddCombinations<Real, Vectors, Width>;
    const int count = std::min(Width, y.sources - first);
    std::vector<TileRow<Real, Width>> tile(x.sources + Kernel::ahead - 1);
    for (int k = 0; k < x.sources * count; ++k) {
      tile[k / count].numbers[k % count] = cast<Real>(a[k / count * columns + first + k % count]);
    }
    launch<128, 3>(
        y.lattice->queue, "plaqos::add_combinations", y.records(),
        Kernel{y.slice(first, count), Vectors(x), on_device(*y.lattice, tile), x.sources, count});
  });
}

}  // namespace plaqos::detail
