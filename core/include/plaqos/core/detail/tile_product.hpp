#pragma once

#include <cstring>
#include <plaqos/core/detail/memory_hints.hpp>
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

/// A sum of products A B, of `Tiles` times `tile_rows` rows and up to `Columns` columns, which one
/// warp makes. Its tiles share the loads of B.
///
/// `add(depth, scale, a, b)` adds `scale` times a product over `depth` columns of A, rounded up to
/// a multiple of `tile_depth`. `a(row, k)` gives TwoColumns, and `b(k, column)` the TwoNumbers of
/// rows k and k + 1. `for_each(put)` calls `put(row, column, numbers)` with rows `row` and `row +
/// 1`. Each row and k is even, and each column is below the count given at first.
template <int Columns, int Tiles = 1>
class TileProduct {
 public:
  static constexpr int rows = Tiles * tile_rows;

  TileProduct() = default;
  PLAQOS_INLINE TileProduct(int lane, int columns) : lane_(lane), columns_(columns) {}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800

  // As a real product, A has the real parts of four columns and then their imaginary parts, and B
  // has a column for the real and one for the imaginary part of each result.
  template <class A, class B>
  PLAQOS_INLINE void add(int depth, float scale, const A& a, const B& b) {
    // Each run is loaded a turn before its use. Within a turn, the compiler would put that off.
    Run next = load(0, a, b);
    PLAQOS_KEEP_LOOP
    for (int first = tile_depth; first < depth; first += tile_depth) {
      const Run now = next;
      next = load(first, a, b);
      add_run(now, scale);
    }
    add_run(next, scale);
  }

  template <class Put>
  PLAQOS_INLINE void for_each(const Put& put) const {
    PLAQOS_UNROLL
    for (int i = 0; i < Tiles * fours; ++i) {
      const int row = i / fours * tile_rows + 2 * group(), column = i % fours * 4 + place();
      const auto& [a, b, c, d] = sums_[i / fours][i % fours];
      if (column < columns_) put(row, column, TwoNumbers{{a, b}, {c, d}});
    }
  }

 private:
  static constexpr int fours = Columns / 4;
  using TileSums = std::array<std::array<float, 4>, fours>;

  /// A thread's share of `tile_depth` columns of A and rows of B.
  struct Run {
    std::array<TwoColumns, Tiles> a;
    std::array<TwoNumbers, fours> b;
  };

  PLAQOS_INLINE int group() const { return lane_ / 4; }
  PLAQOS_INLINE int place() const { return lane_ % 4; }

  template <class A, class B>
  PLAQOS_INLINE Run load(int first, const A& a, const B& b) const {
    const int k = first + 2 * place();
    Run run;
    PLAQOS_UNROLL
    for (int t = 0; t < Tiles; ++t) run.a[t] = a(t * tile_rows + 2 * group(), k);
    PLAQOS_UNROLL
    for (int j = 0; j < fours; ++j) run.b[j] = b(k, std::min(4 * j + group() / 2, columns_ - 1));
    return run;
  }

  PLAQOS_INLINE void add_run(const Run& run, float scale) {
    PLAQOS_UNROLL
    for (int t = 0; t < Tiles; ++t) {
      // A tensor core rounds towards zero, so it is left only short sums.
      TileSums parts{};
      add_terms(parts, run.a[t].left, [&](int j) { return run.b[j].first; });
      add_terms(parts, run.a[t].right, [&](int j) { return run.b[j].second; });
      PLAQOS_UNROLL
      for (int i = 0; i < 4 * fours; ++i) sums_[t][i / 4][i % 4] += scale * parts[i / 4][i % 4];
    }
  }

  /// A tensor core reads eleven bits of a factor. These are the others.
  PLAQOS_INLINE static float rest(float x) {
    return x - __uint_as_float(__float_as_uint(x) & 0xFFFFE000U);
  }

  /// Sums that do not wait for each other take turns.
  template <class X>
  PLAQOS_INLINE void add_terms(TileSums& sums, const TwoNumbers& pair, const X& x) const {
    const std::array<float, 4> a{pair.first.re, pair.second.re, pair.first.im, pair.second.im};
    PLAQOS_UNROLL
    for (int i = 0; i < 3 * fours; ++i) {
      const int j = i % fours;
      const Complex<float> b = group() % 2 == 0 ? conj(x(j)) : Complex<float>{x(j).im, x(j).re};
      if (i / fours == 0) multiply(sums[j], {rest(a[0]), rest(a[1]), rest(a[2]), rest(a[3])}, b);
      if (i / fours == 1) multiply(sums[j], a, {rest(b.re), rest(b.im)});
      if (i / fours == 2) multiply(sums[j], a, b);
    }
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

  std::array<TileSums, Tiles> sums_{};

#else

  // The real and the imaginary parts of B have sums of their own, so that nothing is shuffled. On a
  // GPU without tensor cores, the threads of the warp share out the rows.
  template <class A, class B>
  PLAQOS_INLINE void add(int depth, float scale, const A& a, const B& b) {
    for (int i = 0; i < Tiles * ((depth + tile_depth - 1) / tile_depth); ++i) {
      const int t = i % Tiles, first = i / Tiles * tile_depth;
      std::array<Reals, tile_depth> run;
      for (int k = 0; k < tile_depth; k += 2) {
        PLAQOS_UNROLL_ON_CPU_TOO
        for (int row = 0; row < own_rows; row += 2) {
          const TwoColumns block = a(first_row(t) + row, first + k);
          std::memcpy(&run[k][2 * row], &block.left, sizeof(TwoNumbers));
          std::memcpy(&run[k + 1][2 * row], &block.right, sizeof(TwoNumbers));
        }
      }
      for (int j = first_column(); j < columns_; j += column_step) {
        Sums sums = sums_[t][j / column_step];
        for (int k = 0; k < tile_depth; k += 2) {
          const TwoNumbers x = b(first + k, j);
          sums.add(run[k], scale * x.first);
          sums.add(run[k + 1], scale * x.second);
        }
        sums_[t][j / column_step] = sums;
      }
    }
  }

  template <class Put>
  PLAQOS_INLINE void for_each(const Put& put) const {
    for (int t = 0; t < Tiles; ++t) {
      for (int j = first_column(); j < columns_; j += column_step) {
        const Sums& sums = sums_[t][j / column_step];
        for (int row = 0; row < own_rows; row += 2) {
          put(first_row(t) + row, j, TwoNumbers{sums.total(row), sums.total(row + 1)});
        }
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

  PLAQOS_INLINE int first_row(int tile) const { return tile * tile_rows + lane_ / 4 * 2; }
  PLAQOS_INLINE int first_column() const { return lane_ % 4; }

  std::array<std::array<Sums, Columns / column_step>, Tiles> sums_{};

#endif

  int lane_ = 0, columns_ = 0;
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
