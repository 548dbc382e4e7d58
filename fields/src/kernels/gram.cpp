#include <plaqos/core/detail/memory_hints.hpp>

#include "block_tiles.hpp"

namespace plaqos::detail {
namespace {

/// A team takes one chunk of the records, and each of its warps `Rows` sources of X. The warps load
/// Y once between them, and the next step's loads travel during the arithmetic.
template <class Real, class X, class Y, int Rows, int Width>
struct GramChunks {
  static constexpr int warps = teams_are_single ? 1 : 4;
  static constexpr int run = 64 * warp_threads;  // records that are added before going to double
  static constexpr int share = (Width + warps - 1) / warps;

  using Sums = std::array<Complex<Real>, Rows * Width>;
  using Columns = std::array<std::array<Complex<Real>, warp_threads>, 3 * Width>;
  /// Steps use the two in turn, and so need one barrier each.
  using Scratch = std::array<Columns, 2>;

  struct Loaded {
    std::array<ColourVector<Real>, Rows> x;
    std::array<ColourVector<Real>, share> y;
  };

  X x;
  Y y;
  int x_sources, y_sources;
  int row_groups, records, chunks, chunk_length;
  Complex<double>* partial;  ///< [source of x][source of y][chunk]

  PLAQOS_INLINE void operator()(const Team& team, void* scratch) const {
    const int lane = team.team_rank() % warp_threads, warp = team.team_rank() / warp_threads;
    const int first_row = (team.league_rank() % row_groups * warps + warp) * Rows;
    const int chunk = team.league_rank() / row_groups;
    const int end = std::min(records, (chunk + 1) * chunk_length);
    for (int begin = chunk * chunk_length; begin < end; begin += run) {
      const Sums sums =
          add_up(team, on_chip<Scratch>(scratch), first_row, begin, std::min(end, begin + run));
      if (first_row >= x_sources) continue;
      const auto own = warp_sums(sums, lane);
      PLAQOS_UNROLL
      for (int n = 0; n < std::ssize(own); ++n) {
        const int k = n * warp_threads + lane, row = first_row + k / Width;
        if (k >= Rows * Width || row >= x_sources || k % Width >= y_sources) continue;
        const Complex<double> sum = cast<double>(own[n]);
        Complex<double>& total = partial[(row * y_sources + k % Width) * chunks + chunk];
        total = begin == chunk * chunk_length ? sum : total + sum;
      }
    }
  }

  PLAQOS_INLINE Sums add_up(const Team& team, Scratch& scratch, int first_row, int begin,
                            int end) const {
    const int lane = team.team_rank() % warp_threads, warp = team.team_rank() / warp_threads;
    Sums sums{};
    Loaded next = load(first_row, warp, begin + lane);
    PLAQOS_KEEP_LOOP
    for (int i = begin + lane, side = 0; i < end; i += warp_threads, side ^= 1) {
      const Loaded now = next;
      publish(scratch[side], now, warp, lane);
      team.team_barrier();
      next = load(first_row, warp, std::min(i + warp_threads, end - warp_threads + lane));
      PLAQOS_UNROLL
      for (int k = 0; k < 3 * Width; ++k) {
        const Complex<Real> right = scratch[side][k][lane];
        PLAQOS_UNROLL
        for (int r = 0; r < Rows; ++r) {
          Complex<Real>& sum = sums[r * Width + k / 3];
          sum = multiply_add(conj(now.x[r][k % 3]), right, sum);
        }
      }
    }
    return sums;
  }

  /// Sum k over the warp, as number `k / warp_threads` of thread `k % warp_threads`.
  PLAQOS_INLINE static auto warp_sums(const Sums& sums, int lane) {
    std::array<Complex<Real>, (Rows * Width - 1) / warp_threads + 1> own{};
    PLAQOS_UNROLL
    for (int k = 0; k < Rows * Width; ++k) {
      const Complex<Real> sum{warp_sum(sums[k].re), warp_sum(sums[k].im)};
      if (lane == k % warp_threads) own[k / warp_threads] = sum;
    }
    return own;
  }

  PLAQOS_INLINE static bool is_column(int j) { return Width % warps == 0 || j < Width; }

  PLAQOS_INLINE Loaded load(int first_row, int warp, int i) const {
    Loaded loaded{};
    PLAQOS_UNROLL
    for (int k = 0; k < share; ++k) {
      const int j = k * warps + warp;
      if (is_column(j)) loaded.y[k] = y.load(std::min(j, y_sources - 1), i);
    }
    PLAQOS_UNROLL
    for (int r = 0; r < Rows; ++r) loaded.x[r] = x.load(std::min(first_row + r, x_sources - 1), i);
    return loaded;
  }

  PLAQOS_INLINE static void publish(Columns& columns, const Loaded& loaded, int warp, int lane) {
    PLAQOS_UNROLL
    for (int k = 0; k < 3 * share; ++k) {
      const int j = k / 3 * warps + warp;
      if (is_column(j)) columns[3 * j + k % 3][lane] = loaded.y[k / 3][k % 3];
    }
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
template <class Real, class X, class Y, int Width>
Coefficients local_gram(const FieldSpan& x, const FieldSpan& y) {
  constexpr int rows = 16 / sizeof(Real);
  using Kernel = GramChunks<Real, X, Y, rows, Width>;
  constexpr int team = Kernel::warps * warp_threads;
  constexpr int warps_to_fill_gpu = 1 << 14, most_chunks = 1 << 9;
  const LatticeState& lattice = *x.lattice;
  const int row_groups = (x.sources - 1) / (rows * Kernel::warps) + 1;
  const int wanted = std::clamp(warps_to_fill_gpu / (row_groups * Kernel::warps), 1, most_chunks);
  const int chunk_length = static_cast<int>(padded((x.records() + wanted - 1) / wanted));
  const int chunks = (x.records() + chunk_length - 1) / chunk_length;

  Coefficients products(x.sources * y.sources);
  Buffer& partial = lattice.workspace<GramPartials>().buffer;
  lattice.grow(partial, "partial block products",
               products.size() * chunks * sizeof(Complex<double>));
  launch_teams<team, 2>(lattice.queue, "plaqos::gram",
                        {chunks * row_groups, team, sizeof(typename Kernel::Scratch)},
                        Kernel{X(x), Y(y), x.sources, y.sources, row_groups, x.records(), chunks,
                               chunk_length, partial.data<Complex<double>>()});
  reduce_locally<Combine::sum, 2>(
      lattice, "plaqos::gram_chunks", chunks, ChunkTerms{partial.data<Complex<double>>(), chunks},
      {reinterpret_cast<double*>(products.data()), 2 * products.size()});
  return products;
}

}  // namespace

Coefficients gram(const FieldSpan& x, const FieldSpan& y) {
  const std::size_t columns = y.sources;
  Coefficients products(x.sources * columns);
  with_readers(x, y, [&]<class Real, class X, class Y>() {
    for_each_width<Real>(y.sources, [&]<int Width>(int begin, int sources) {
      for (int first = begin; first < begin + sources; first += Width) {
        const int count = std::min(Width, begin + sources - first);
        const Coefficients tile = local_gram<Real, X, Y, Width>(x, y.slice(first, count));
        for (int row = 0; row < x.sources; ++row) {
          std::copy_n(&tile[row * count], count, &products[row * columns + first]);
        }
      }
    });
  });
  x.lattice->comm.combine(Combine::sum,
                          {reinterpret_cast<double*>(products.data()), 2 * products.size()});
  return products;
}

}  // namespace plaqos::detail
