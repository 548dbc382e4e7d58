#include <plaqos/fields/detail/blas.hpp>

#include "block_tiles.hpp"

namespace plaqos::detail {
namespace {

/// One row of a tile of A, which moves in whole words.
template <class Real, int Width>
struct alignas(16) TileRow {
  std::array<Complex<Real>, Width> numbers;
};

/// Sources of X whose loads are in flight together.
template <class Real>
constexpr int ahead = 32 / sizeof(Real);

/// Those of a tile of A, with zeros up to a multiple of `ahead`.
template <class Real>
PLAQOS_INLINE int padded_rows(int rows) {
  return (rows + ahead<Real> - 1) / ahead<Real> * ahead<Real>;
}

/// The first `columns` of a matrix whose rows are `stride` apart, as [tile][row].
template <class Real, int Width>
std::vector<TileRow<Real, Width>> pack(const std::complex<double>* a, int rows, int columns,
                                       std::size_t stride) {
  const std::size_t height = padded_rows<Real>(rows);
  std::vector<TileRow<Real, Width>> tiles((columns + Width - 1) / Width * height);
  for (int row = 0; row < rows; ++row) {
    for (int j = 0; j < columns; ++j) {
      tiles[j / Width * height + row].numbers[j % Width] = cast<Real>(a[row * stride + j]);
    }
  }
  return tiles;
}

/// Neighbouring teams take the other tiles of the same records, and so find X in the cache.
template <class Real, class X, int Width>
struct AddCombinations {
  static constexpr int team = 128;

  AnyVectors<Real> y;
  X x;
  const TileRow<Real, Width>* a;
  int x_sources, y_sources, records, tiles;

  PLAQOS_INLINE void operator()(int thread) const {
    const int tile = thread / team % tiles;
    const int i = thread / team / tiles * team + thread % team;
    if (i >= records) return;
    const TileRow<Real, Width>* rows = a + tile * padded_rows<Real>(x_sources);
    std::array<ColourVector<Real>, Width> sums{};
    for (int first = 0; first < x_sources; first += ahead<Real>) {
      std::array<ColourVector<Real>, ahead<Real>> v;
      PLAQOS_UNROLL
      for (int k = 0; k < ahead<Real>; ++k) v[k] = x.load(std::min(first + k, x_sources - 1), i);
      PLAQOS_UNROLL
      for (int k = 0; k < ahead<Real>; ++k) {
        const TileRow<Real, Width> row = rows[first + k];
        PLAQOS_UNROLL
        for (int j = 0; j < Width; ++j) sums[j] = multiply_add(row.numbers[j], v[k], sums[j]);
      }
    }
    PLAQOS_UNROLL
    for (int j = 0; j < Width; ++j) {
      const int column = tile * Width + j;
      if (column < y_sources) y.store(column, i, y.load(column, i) + sums[j]);
    }
  }
};

/// Y += X A, with A packed in device memory.
template <class X, class Real, int Width>
void add_packed(const FieldSpan& y, const FieldSpan& x, const TileRow<Real, Width>* a) {
  using Kernel = AddCombinations<Real, X, Width>;
  const int tiles = (y.sources + Width - 1) / Width;
  const int teams = (y.records() + Kernel::team - 1) / Kernel::team * tiles;
  launch<Kernel::team, 3>(y.lattice->queue, "plaqos::add_combinations", teams * Kernel::team,
                          Kernel{y, X(x), a, x.sources, y.sources, y.records(), tiles});
}

/// A run of whole tiles of each source's records, as a field of its own.
FieldSpan slab(FieldSpan x, int first_record, int records) {
  x.data += std::size_t{1} * first_record * vector_bytes(x.precision);
  x.site_numbers = 3;
  x.slots = records;
  x.sites = Sites::even;
  return x;
}

template <class Real, class X>
void combine_by_slabs(std::span<const FieldSpan> parts, const std::complex<double>* a,
                      int columns) {
  using Row = TileRow<Real, wide_tile<Real>>;
  const LatticeState& lattice = *parts.front().lattice;
  std::vector<Buffer> packed;
  for (const FieldSpan& part : parts) {
    packed.push_back(upload(lattice, "combinations",
                            pack<Real, wide_tile<Real>>(a, part.sources, columns, columns)));
    a += std::size_t{1} * part.sources * columns;
  }
  const int records = parts.front().records();
  const auto fitting = static_cast<int>(std::int64_t{records} * 2 * batch_sources / columns);
  const int length = std::min(records, static_cast<int>(padded(std::max(fitting, 1))));
  const FieldStorage sums(lattice, "combinations",
                          slab(parts.front(), 0, length).slice(0, columns));
  for (int first = 0; first < records; first += length) {
    const int count = std::min(length, records - first);
    const FieldSpan y = slab(sums.span, 0, count);
    set_zero(sums.span);
    for (std::size_t k = 0; k < parts.size(); ++k) {
      add_packed<X>(y, slab(parts[k], first, count), packed[k].data<const Row>());
    }
    int done = 0;
    for (const FieldSpan& part : parts) {
      const int sources = std::min(part.sources, columns - done);
      if (sources > 0) assign(slab(part, first, count).slice(0, sources), y.slice(done, sources));
      done += sources;
    }
  }
}

}  // namespace

void add_combinations(const FieldSpan& y, const FieldSpan& x,
                      std::span<const std::complex<double>> a) {
  // The threads of one launch are counted with 32 bits.
  const int most_tiles = std::max((1 << 30) / (y.records() + 128), 1);
  with_readers(x, y, [&]<class Real, class X, class Y>() {
    for_each_width<Real>(y.sources, [&]<int Width>(int begin, int sources) {
      for (int first = begin; first < begin + sources; first += most_tiles * Width) {
        const int count = std::min(most_tiles * Width, begin + sources - first);
        add_packed<X>(
            y.slice(first, count), x,
            on_device(*y.lattice, pack<Real, Width>(&a[first], x.sources, count, y.sources)));
      }
    });
  });
}

void combine_in_place(std::span<const FieldSpan> parts, std::span<const std::complex<double>> a,
                      int columns) {
  with_readers(parts.front(), parts.front(), [&]<class Real, class X, class Y>() {
    combine_by_slabs<Real, X>(parts, a.data(), columns);
  });
}

}  // namespace plaqos::detail
