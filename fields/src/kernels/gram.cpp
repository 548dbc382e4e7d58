#include "block_tiles.hpp"

namespace plaqos::detail {
namespace {

/// A warp takes one chunk of the sites and `Rows` sources of X. The warps of a team share the
/// chunk, and so find Y in the cache.
template <class Real, class X, class Y, int Rows, int Width>
struct GramChunks {
  static constexpr int run = 64 * warp_threads;  // records that are added before going to double

  X x;
  Y y;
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
template <class Real, class X, class Y, int Width>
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
  launch_in_teams<team, 3>(
      lattice.queue, "plaqos::gram", chunks * row_tiles * warp_threads,
      GramChunks<Real, X, Y, rows, Width>{X(x), Y(y), x.sources, y.sources, row_tiles, x.records(),
                                          chunks, chunk_length, partial.data<Complex<double>>()});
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
