// Each launch takes a few sources of Y, as many as fit the registers, and reads all of X once.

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

/// A warp takes one chunk of the sites and `Rows` sources of X. The warps of a team share the
/// chunk, and so find Y in the cache.
template <class Real, class Vectors, int Rows, int Width>
struct GramChunks {
  static constexpr int run = 64 * warp_threads;  // records that are added before going to double

  Vectors x, y;
  int x_sources, y_sources;
  int row_tiles, records, chunks, chunk_length;
  Complex<double>* partial;  ///< [source of x][source of y][chunk]

  PLAQOS_INLINE void operator()(int thread) const {
    const int lane = thread % warp_threads;
    const int first_row = thread / warp_threads % row_tiles * Rows;
    const int chunk = thread / warp_threads / row_tiles;
    const int end = std::min(records, (chunk + 1) * chunk_length);
    for (int begin = chunk * chunk_length; begin < end; begin += run) {
      const auto sums = add_up(first_row, begin + lane, std::min(end, begin + run));
      PLAQOS_UNROLL
      for (int k = 0; k < Rows * Width; ++k) {
        const Complex<double> sum{warp_sum(sums[k].re), warp_sum(sums[k].im)};
        const int row = first_row + k / Width;
        if (lane != k % warp_threads || row >= x_sources || k % Width >= y_sources) continue;
        Complex<double>& total = partial[(row * y_sources + k % Width) * chunks + chunk];
        total = begin == chunk * chunk_length ? sum : total + sum;
      }
    }
  }

  PLAQOS_INLINE std::array<Complex<Real>, Rows * Width> add_up(int first_row, int begin,
                                                               int end) const {
    std::array<Complex<Real>, Rows * Width> sums{};
    for (int i = begin; i < end; i += warp_threads) {
      std::array<ColourVector<Real>, Rows> left;
      PLAQOS_UNROLL
      for (int r = 0; r < Rows; ++r)
        left[r] = conj(x.load(std::min(first_row + r, x_sources - 1), i));
      PLAQOS_UNROLL
      for (int j = 0; j < Width; ++j) {
        const ColourVector<Real> right = y.load(std::min(j, y_sources - 1), i);
        PLAQOS_UNROLL
        for (int k = 0; k < 3 * Rows; ++k) {
          Complex<Real>& sum = sums[k / 3 * Width + j];
          sum = multiply_add(left[k / 3][k % 3], right[k % 3], sum);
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
  constexpr int rows = 16 / sizeof(Real), team = 128;
  constexpr int warps_to_fill_gpu = 1 << 14, most_chunks = 1 << 11;
  const LatticeState& lattice = *x.lattice;
  const int row_tiles = (x.sources + rows - 1) / rows;
  const int wanted = std::clamp(warps_to_fill_gpu / row_tiles, 1, most_chunks);
  const int chunk_length = static_cast<int>(padded((x.records() + wanted - 1) / wanted));
  const int chunks = (x.records() + chunk_length - 1) / chunk_length;

  Coefficients products(x.sources * y.sources);
  Buffer& partial = lattice.workspace<GramPartials>().buffer;
  lattice.grow(partial, "partial block products",
               products.size() * chunks * sizeof(Complex<double>));
  launch_in_teams<team, 3>(lattice.queue, "plaqos::gram", chunks * row_tiles * warp_threads,
                           GramChunks<Real, Vectors, rows, Width>{
                               Vectors(x), Vectors(y), x.sources, y.sources, row_tiles, x.records(),
                               chunks, chunk_length, partial.data<Complex<double>>()});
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
