// X† Y and Y += X A, for many staggered vectors X on one parity.

#include <plaqos/core/detail/precision.hpp>
#include <plaqos/core/detail/require.hpp>

#include "harness.hpp"

namespace plaqos::perf {
namespace {

constexpr int vectors = 256;

struct Blocks {
  Blocks(Precision precision, int size, int sources)
      : lattice(hypercube(size)),
        x(random_field(lattice, seed, {FermionKind::staggered, vectors, Sites::even, precision})),
        y(random_field(lattice, seed + 1,
                       {FermionKind::staggered, sources, Sites::even, precision})) {}

  /// With Y moved `passes` times.
  Work work(int passes) const {
    const double sites = static_cast<double>(lattice.local_volume()) / 2;
    const int sources = y.shape().sources;
    return {sources, sites * 24 * vectors * sources,
            sites * (vectors + passes * sources) * detail::vector_bytes(x.shape().precision)};
  }

  Lattice lattice;
  FermionField x, y;
};

void time_gram(State& state, const Blocks& blocks) {
  const int sources = blocks.y.shape().sources;
  const std::vector<std::complex<double>> products = gram(blocks.x, blocks.y);
  for (int i = 0; i < vectors; ++i) {
    const std::complex<double> expected =
        dot(sources_of(blocks.x, i), sources_of(blocks.y, i % sources))[0];
    detail::require(std::abs(products[i * sources + i % sources] - expected) <
                        1e-5 * std::sqrt(static_cast<double>(blocks.lattice.volume())),
                    "wrong result: row ", i, " differs from a plain product");
  }
  measure(state, blocks.lattice, blocks.work(1), [&] { gram(blocks.x, blocks.y); });
}

void time_combine(State& state, Blocks blocks) {
  const int sources = blocks.y.shape().sources;
  std::vector<std::complex<double>> a(vectors * sources);
  FermionField expected(blocks.lattice, {.sources = sources, .sites = Sites::even});
  copy(expected, blocks.y);
  for (int k = 0; k < vectors * sources; ++k) {
    a[k] = std::polar(0.1, 1.0 * k * k);
    axpby(a[k], sources_of(blocks.x, k / sources), 1, sources_of(expected, k % sources));
  }
  add_combinations(blocks.y, blocks.x, a);
  require_close(blocks.y, expected);
  measure(state, blocks.lattice, blocks.work(2), [&] { add_combinations(blocks.y, blocks.x, a); });
}

const bool registered = [] {
  for (const int size : {4, 32}) {
    for (const Precision precision : all_precisions) {
      for (const int sources : {1, 12}) {
        add("gram_256", name_of(precision), size, sources, [=](State& state) {
          time_gram(state, {precision, size, sources});
        });
        add("combine_256", name_of(precision), size, sources, [=](State& state) {
          time_combine(state, {precision, size, sources});
        });
      }
    }
  }
  return true;
}();

}  // namespace
}  // namespace plaqos::perf
