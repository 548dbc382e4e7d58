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

  PLAQOS_INLINE void operator()(const Team& team, void* scratch) const {
    const int aggregate = p.aggregate_at(team.league_rank());
    auto* const r = static_cast<Complex<double>*>(scratch);
    for_each_item(team, p.rows(), [&](int row) { gather(aggregate, row); });
    for (int pass = 0; pass < 2; ++pass) {
      team.team_barrier();
      for_each_warp_task(team, p.quads * p.quads, [&](int task, int lane) {
        multiply(r, aggregate, task / p.quads, task % p.quads, lane);
      });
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
    for (int q = 0; q < p.quads; ++q) {
      Quad quad;
      PLAQOS_UNROLL
      for (int j = 0; j < 4; ++j) {
        const Single value = vectors.of(4 * q + j)[offset];
        quad.set(j, 4 * q + j < p.vectors ? value : Single{});
      }
      p.quad(aggregate, q)[row] = quad;
    }
  }

  /// Rows 4 q to 4 q + 3 of V† V in four columns from 4 `other`, unless they lie below the
  /// diagonal.
  PLAQOS_INLINE void multiply(Complex<double>* product, int aggregate, int q, int other,
                              int lane) const {
    if (q > other) return;
    std::array<Complex<double>, 16> sums{};
    for (int row = lane; row < p.rows(); row += warp_threads) {
      const Quad left = p.quad(aggregate, q)[row], right = p.quad(aggregate, other)[row];
      PLAQOS_UNROLL_ON_CPU_TOO
      for (int k = 0; k < 16; ++k) {
        sums[k] =
            multiply_add(conj(cast<double>(left[k / 4])), cast<double>(right[k % 4]), sums[k]);
      }
    }
    PLAQOS_UNROLL
    for (int k = 0; k < 16; ++k) {
      const Complex<double> sum{warp_sum(sums[k].re), warp_sum(sums[k].im)};
      if (lane == 0) product[(4 * q + k / 4) * size() + 4 * other + k % 4] = sum;
    }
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
      for (int earlier = 0; earlier < q; ++earlier) {
        const Quad done = p.quad(aggregate, earlier)[row];
        const Complex<double>* const block = r + 4 * earlier * size() + 4 * q;
        PLAQOS_UNROLL
        for (int k = 0; k < 16; ++k) {
          v[k % 4] =
              multiply_add(-cast<double>(done[k / 4]), block[k / 4 * size() + k % 4], v[k % 4]);
        }
      }
      PLAQOS_UNROLL
      for (int j = 0; j < 4; ++j) {
        const int column = 4 * q + j;
        if (column >= p.vectors) break;
        PLAQOS_UNROLL
        for (int i = 0; i < j; ++i)
          v[j] = multiply_add(-v[i], r[(4 * q + i) * size() + column], v[j]);
        v[j] = r[column * size() + column].re * v[j];
        quad.set(j, cast<float>(v[j]));
      }
      p.quad(aggregate, q)[row] = quad;
    }
  }
};

/// A team takes one quad of columns. No element of a unit vector is over 1.
struct RoundEvenRows {
  TransferAccess p;

  PLAQOS_INLINE void operator()(const Team& team, void* /*scratch*/) const {
    const int aggregate = team.league_rank() / p.quads, q = team.league_rank() % p.quads;
    for_each_item(team, p.rows() / 2, [&](int row) {
      p.stored<Word>(aggregate, q)[row] = packed(p.quad(aggregate, q)[row], fixed_max);
    });
  }
};

}  // namespace

void Transfer::set_test_vectors(const FieldSpan& vectors) {
  const OrthonormaliseBlocks kernel{*this, vectors, fine_.slots};
  const std::size_t bytes = sizeof(Complex<double>) * kernel.size() * kernel.size();
  launch_teams<256, 2>(fine_.lattice->queue, "plaqos::orthonormalise_blocks",
                       {kernel.p.aggregates, kernel.p.rows(), bytes}, kernel);
  if (rounded_.bytes() == 0) return;
  launch_teams(fine_.lattice->queue, "plaqos::round_transfer",
               {kernel.p.aggregates * kernel.p.quads, kernel.p.rows() / 2}, RoundEvenRows{*this});
}

}  // namespace plaqos::detail
