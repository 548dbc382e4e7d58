#pragma once

#include <cstring>
#include <plaqos/core/detail/teams.hpp>

// Products of small complex matrices in single precision: on tensor cores, or in a CPU's vector
// registers. Callers give the elements through functions, and so keep any layout.

namespace plaqos::detail {

/// Two neighbouring elements, which move in one instruction.
struct alignas(16) TwoNumbers {
  Complex<float> first, second;
};

/// Two neighbouring rows in two neighbouring columns.
struct TwoColumns {
  TwoNumbers left, right;
};

inline constexpr int tile_rows = 16, tile_depth = 8;

/// A sum of products A B, of `tile_rows` rows and up to `Columns` columns, which one warp makes.
///
/// `add(depth, scale, a, b)` adds `scale` times a product over `depth` columns of A, rounded up to
/// a multiple of `tile_depth`. `a(row, k)` gives TwoColumns, and `b(k, column)` the TwoNumbers of
/// rows k and k + 1. `for_each(put)` calls `put(row, column, numbers)` with rows `row` and `row +
/// 1`. Each row and k is even, and each column is below the count given at first.
template <int Columns>
class TileProduct {
 public:
  PLAQOS_INLINE TileProduct(int lane, int columns) : lane_(lane), columns_(columns) {}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800

  // As a real product, A has the real parts of four columns and then their imaginary parts, and B
  // has a column for the real and one for the imaginary part of each result.
  template <class A, class B>
  PLAQOS_INLINE void add(int depth, float scale, const A& a, const B& b) {
    int first = 0;
    for (; first + 3 * tile_depth < depth; first += 4 * tile_depth) add_runs<4>(first, scale, a, b);
    if (first + 2 * tile_depth < depth) return add_runs<3>(first, scale, a, b);
    if (first + tile_depth < depth) return add_runs<2>(first, scale, a, b);
    if (first < depth) add_runs<1>(first, scale, a, b);
  }

  template <class Put>
  PLAQOS_INLINE void for_each(const Put& put) const {
    PLAQOS_UNROLL
    for (int j = 0; j < Columns / 4; ++j) {
      const auto& [a, b, c, d] = sums_[j];
      if (4 * j + place() < columns_) put(2 * group(), 4 * j + place(), TwoNumbers{{a, b}, {c, d}});
    }
  }

 private:
  PLAQOS_INLINE int group() const { return lane_ / 4; }
  PLAQOS_INLINE int place() const { return lane_ % 4; }

  /// The loads of all runs are in flight together.
  template <int Runs, class A, class B>
  PLAQOS_INLINE void add_runs(int first, float scale, const A& a, const B& b) {
    std::array<TwoColumns, Runs> blocks;
    PLAQOS_UNROLL
    for (int run = 0; run < Runs; ++run)
      blocks[run] = a(2 * group(), first + run * tile_depth + 2 * place());
    PLAQOS_UNROLL
    for (int i = 0; i < Runs * Columns / 4; ++i) {
      const int run = i / (Columns / 4), j = i % (Columns / 4);
      const TwoNumbers x =
          b(first + run * tile_depth + 2 * place(), std::min(4 * j + group() / 2, columns_ - 1));
      // A tensor core rounds towards zero, so it is left only short sums.
      std::array<float, 4> part{};
      add_terms(part, blocks[run].left, x.first);
      add_terms(part, blocks[run].right, x.second);
      PLAQOS_UNROLL
      for (int k = 0; k < 4; ++k) sums_[j][k] += scale * part[k];
    }
  }

  /// A tensor core reads eleven bits of a factor. These are the others.
  PLAQOS_INLINE static float rest(float x) {
    return x - __uint_as_float(__float_as_uint(x) & 0xFFFFE000U);
  }

  PLAQOS_INLINE void add_terms(std::array<float, 4>& sum, const TwoNumbers& rows,
                               Complex<float> x) const {
    const std::array<float, 4> a{rows.first.re, rows.second.re, rows.first.im, rows.second.im};
    const Complex<float> b = group() % 2 == 0 ? conj(x) : Complex<float>{x.im, x.re};
    multiply(sum, {rest(a[0]), rest(a[1]), rest(a[2]), rest(a[3])}, b);
    multiply(sum, a, {rest(b.re), rest(b.im)});
    multiply(sum, a, b);
  }

  PLAQOS_INLINE static void multiply(std::array<float, 4>& sum, const std::array<float, 4>& a,
                                     Complex<float> b) {
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(__float_as_uint(a[0])), "r"(__float_as_uint(a[1])), "r"(__float_as_uint(a[2])),
          "r"(__float_as_uint(a[3])), "r"(__float_as_uint(b.re)), "r"(__float_as_uint(b.im)));
  }

  std::array<std::array<float, 4>, Columns / 4> sums_{};

#else

  // The real and the imaginary parts of B have sums of their own, so that nothing is shuffled. On a
  // GPU without tensor cores, the threads of the warp share out the rows.
  template <class A, class B>
  PLAQOS_INLINE void add(int depth, float scale, const A& a, const B& b) {
    for (int first = 0; first < depth; first += tile_depth) {
      std::array<Reals, tile_depth> run;
      for (int k = 0; k < tile_depth; k += 2) {
        PLAQOS_UNROLL_ON_CPU_TOO
        for (int row = 0; row < own_rows; row += 2) {
          const TwoColumns block = a(first_row() + row, first + k);
          std::memcpy(&run[k][2 * row], &block.left, sizeof(TwoNumbers));
          std::memcpy(&run[k + 1][2 * row], &block.right, sizeof(TwoNumbers));
        }
      }
      for (int j = first_column(); j < columns_; j += column_step) {
        Sums sums = sums_[j / column_step];
        for (int k = 0; k < tile_depth; k += 2) {
          const TwoNumbers x = b(first + k, j);
          sums.add(run[k], scale * x.first);
          sums.add(run[k + 1], scale * x.second);
        }
        sums_[j / column_step] = sums;
      }
    }
  }

  template <class Put>
  PLAQOS_INLINE void for_each(const Put& put) const {
    for (int j = first_column(); j < columns_; j += column_step) {
      const Sums& sums = sums_[j / column_step];
      for (int row = 0; row < own_rows; row += 2) {
        put(first_row() + row, j, TwoNumbers{sums.total(row), sums.total(row + 1)});
      }
    }
  }

 private:
  static constexpr int own_rows = warp_threads == 1 ? tile_rows : 2;
  static constexpr int column_step = warp_threads == 1 ? 1 : 4;
  using Reals = std::array<float, 2 * own_rows>;

  struct Sums {
    Reals by_re, by_im;

    PLAQOS_INLINE void add(const Reals& column, Complex<float> x) {
      for (int i = 0; i < 2 * own_rows; ++i) {
        by_re[i] += column[i] * x.re;
        by_im[i] += column[i] * x.im;
      }
    }
    PLAQOS_INLINE Complex<float> total(int row) const {
      return {by_re[2 * row] - by_im[2 * row + 1], by_im[2 * row] + by_re[2 * row + 1]};
    }
  };

  PLAQOS_INLINE int first_row() const { return lane_ / 4 * 2; }
  PLAQOS_INLINE int first_column() const { return lane_ % 4; }

  std::array<Sums, Columns / column_step> sums_{};

#endif

  int lane_, columns_;
};

/// Calls `work(task, lane)` in every thread of one of the team's warps, for each task.
template <class Work>
PLAQOS_INLINE void for_each_warp_task(const Team& team, int tasks, const Work& work) {
  for (int task = team.team_rank() / warp_threads; task < tasks;
       task += team.team_size() / warp_threads) {
    work(task, team.team_rank() % warp_threads);
  }
}

/// Calls `action.template operator()<Columns>()` with a width that holds `columns`, at most twelve.
template <class Action>
void with_tile_columns(int columns, const Action& action) {
  if constexpr (!teams_are_single) {
    if (columns <= 4) return action.template operator()<4>();
  }
  action.template operator()<12>();
}

}  // namespace plaqos::detail
