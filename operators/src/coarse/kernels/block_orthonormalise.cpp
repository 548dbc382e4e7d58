#include "transfer_access.hpp"

namespace plaqos::detail {
namespace {

/// A team gathers the columns V of one aggregate, and makes them orthonormal by Cholesky QR:
/// V† V = R† R, and V becomes V R⁻¹. Test vectors are nearly dependent within a block, so the
/// product and its factor are double precision, and a second pass removes what rounding left.
struct OrthonormaliseBlocks {
  TransferAccess p;
  LevelNumbers vectors;
  int fine_slots;

  PLAQOS_INLINE int size() const { return 4 * p.quads; }
  PLAQOS_INLINE float* element(int aggregate, int row, int column) const {
    return &p.quad(aggregate, column / 4)[row].reals[column % 4 * 2];
  }

  PLAQOS_INLINE void operator()(const Team& team, void* scratch) const {
    const int aggregate = p.aggregate_at(team.league_rank());
    auto* const r = static_cast<Complex<double>*>(scratch);
    for_each_item(team, p.rows(), [&](int row) { gather(aggregate, row); });
    for (int pass = 0; pass < 2; ++pass) {
      team.team_barrier();
      for_each_item(team, p.quads * p.vectors,
                    [&](int item) { multiply(r, aggregate, item / p.vectors, item % p.vectors); });
      team.team_barrier();
      factorise(team, r);
      for_each_item(team, p.rows(), [&](int row) { divide(aggregate, row, r); });
    }
  }

  PLAQOS_INLINE void gather(int aggregate, int row) const {
    const int part = row / p.places / p.fine_numbers;
    const int slot = p.place(aggregate, part, row % p.places).slot;
    if (slot < 0) return;
    const int offset = p.fine_offset(vectors, aggregate, part * fine_slots + slot,
                                     row / p.places % p.fine_numbers);
    for (int column = 0; column < p.vectors; ++column) {
      const Single value = vectors.of(column)[offset];
      float* const target = element(aggregate, row, column);
      target[0] = value.re;
      target[1] = value.im;
    }
  }

  /// Four rows of one column of V† V, unless they lie below the diagonal.
  PLAQOS_INLINE void multiply(Complex<double>* product, int aggregate, int q, int column) const {
    if (4 * q > column) return;
    QuadSum<double> sum;
    const Quad* const left = p.quad(aggregate, q);
    for (int row = 0; row < p.rows(); ++row) {
      const float* const x = element(aggregate, row, column);
      const Quad quad = left[row];
      sum.add(quad, {x[0], x[1]});
    }
    PLAQOS_UNROLL
    for (int i = 0; i < 4; ++i) product[(4 * q + i) * size() + column] = sum.conjugate_product(i);
  }

  /// Leaves R in the upper triangle, with the reciprocals of its diagonal on the diagonal.
  PLAQOS_INLINE void factorise(const Team& team, Complex<double>* r) const {
    // Of the diagonal. It outweighs rounding errors, which would else grow from pivot to pivot.
    constexpr double shift = 1e-13;
    for (int k = 0; k < p.vectors; ++k) {
      const auto reduced = [&](int column) {
        Complex<double> sum = r[k * size() + column];
        for (int i = 0; i < k; ++i) {
          sum = multiply_add(-conj(r[i * size() + k]), r[i * size() + column], sum);
        }
        return sum;
      };
      const double pivot = std::max(reduced(k).re, 0.0) + shift * r[k * size() + k].re;
      const double inverse = pivot > 0 ? 1 / std::sqrt(pivot) : 0;
      team.team_barrier();
      for_each_item(team, p.vectors - k, [&](int j) {
        r[k * size() + k + j] = j == 0 ? Complex<double>{inverse, 0} : inverse * reduced(k + j);
      });
      team.team_barrier();
    }
  }

  /// One row of V R⁻¹, by forward substitution, four columns at a time.
  PLAQOS_INLINE void divide(int aggregate, int row, const Complex<double>* r) const {
    for (int q = 0; q < p.quads; ++q) {
      Quad quad = p.quad(aggregate, q)[row];
      std::array<Complex<double>, 4> v;
      PLAQOS_UNROLL
      for (int j = 0; j < 4; ++j) v[j] = cast<double>(quad[j]);
      for (int i = 0; i < 4 * q; ++i) {
        const float* const done = element(aggregate, row, i);
        const Complex<double> factor{-done[0], -done[1]};
        PLAQOS_UNROLL
        for (int j = 0; j < 4; ++j) v[j] = multiply_add(factor, r[i * size() + 4 * q + j], v[j]);
      }
      PLAQOS_UNROLL
      for (int j = 0; j < 4; ++j) {
        const int column = 4 * q + j;
        if (column >= p.vectors) break;
        PLAQOS_UNROLL
        for (int i = 0; i < j; ++i)
          v[j] = multiply_add(-v[i], r[(4 * q + i) * size() + column], v[j]);
        v[j] = r[column * size() + column].re * v[j];
        quad.reals[2 * j] = static_cast<float>(v[j].re);
        quad.reals[2 * j + 1] = static_cast<float>(v[j].im);
      }
      p.quad(aggregate, q)[row] = quad;
    }
  }
};

}  // namespace

void Transfer::set_test_vectors(const FieldSpan& vectors) {
  const OrthonormaliseBlocks kernel{*this, vectors, fine_.slots};
  const std::size_t bytes = sizeof(Complex<double>) * kernel.size() * kernel.size();
  launch_teams(fine_.lattice->queue, "plaqos::orthonormalise_blocks",
               {kernel.p.aggregates, kernel.p.rows(), bytes}, kernel);
}

}  // namespace plaqos::detail
