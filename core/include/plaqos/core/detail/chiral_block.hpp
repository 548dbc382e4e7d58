#pragma once

#include <algorithm>
#include <plaqos/core/detail/half_spinor.hpp>

namespace plaqos::detail {

/// A Hermitian 6x6 matrix on the spins and colours of one chirality.
template <std::floating_point Real>
struct ChiralBlock {
  std::array<Real, 6> diagonal;
  std::array<Complex<Real>, 15> triangle;

  /// For row > column.
  PLAQOS_INLINE Complex<Real>& below(int row, int column) {
    return triangle[row * (row - 1) / 2 + column];
  }
  PLAQOS_INLINE Complex<Real> below(int row, int column) const {
    return triangle[row * (row - 1) / 2 + column];
  }
  /// For row != column.
  PLAQOS_INLINE Complex<Real> operator()(int row, int column) const {
    return row > column ? below(row, column) : conj(below(column, row));
  }

  /// m² + shift
  PLAQOS_INLINE friend ChiralBlock shifted_square(const ChiralBlock& m, Real shift) {
    ChiralBlock square;
    PLAQOS_UNROLL
    for (int i = 0; i < 6; ++i) square.diagonal[i] = shift + m.diagonal[i] * m.diagonal[i];
    PLAQOS_UNROLL
    for (int i = 1; i < 6; ++i) {
      PLAQOS_UNROLL
      for (int j = 0; j < i; ++j) {
        const Real size = norm2(m.below(i, j));
        square.diagonal[i] += size;
        square.diagonal[j] += size;
        Complex<Real> sum = (m.diagonal[i] + m.diagonal[j]) * m.below(i, j);
        PLAQOS_UNROLL
        for (int k = 0; k < 6; ++k) {
          if (k != i && k != j) sum = multiply_add(m(i, k), m(k, j), sum);
        }
        square.below(i, j) = sum;
      }
    }
    return square;
  }
};

/// Cholesky's factors in the form that needs no root: m = L D L†, where L has a unit diagonal.
template <std::floating_point Real>
class CholeskyFactors {
 public:
  /// A pivot smaller in size than `least_pivot` is replaced by that, so that no rounding error can
  /// lead to a division by zero.
  PLAQOS_INLINE CholeskyFactors(const ChiralBlock<Real>& m, Real least_pivot) : m_(m) {
    PLAQOS_UNROLL
    for (int k = 0; k < 6; ++k) {
      const Real pivot = m_.diagonal[k];
      m_.diagonal[k] = reciprocal(std::abs(pivot) < least_pivot ? least_pivot : pivot);
      // From the last row up, so that the rows above still hold L D when a row needs them.
      PLAQOS_UNROLL
      for (int i = 5; i > k; --i) {
        const Complex<Real> element = m_.below(i, k);
        const Complex<Real> factor = m_.diagonal[k] * element;
        m_.diagonal[i] = m_.diagonal[i] - factor.re * element.re - factor.im * element.im;
        PLAQOS_UNROLL
        for (int j = k + 1; j < i; ++j) {
          m_.below(i, j) = multiply_add(-factor, conj(m_.below(j, k)), m_.below(i, j));
        }
        m_.below(i, k) = factor;
      }
    }
  }

  PLAQOS_INLINE Real inverse_pivot(int k) const { return m_.diagonal[k]; }

  /// m⁻¹ v
  PLAQOS_INLINE HalfSpinor<Real> solve(HalfSpinor<Real> v) const {
    PLAQOS_UNROLL
    for (int i = 1; i < 6; ++i) {
      PLAQOS_UNROLL
      for (int k = 0; k < i; ++k) v[i] = multiply_add(-m_.below(i, k), v[k], v[i]);
    }
    PLAQOS_UNROLL
    for (int i = 5; i >= 0; --i) {
      v[i] = m_.diagonal[i] * v[i];
      PLAQOS_UNROLL
      for (int k = 5; k > i; --k) v[i] = multiply_add(-conj(m_.below(k, i)), v[k], v[i]);
    }
    return v;
  }

 private:
  ChiralBlock<Real> m_;  ///< L below the diagonal, and 1/D on it
};

/// m + i twist = L U, where U has a unit diagonal. There is no pivoting, which is stable only for a
/// positive m.
template <std::floating_point Real>
class TriangularFactors {
 public:
  TriangularFactors() = default;
  /// No pivot is divided by a squared size under `floor`, whatever rounding has done to it.
  PLAQOS_INLINE TriangularFactors(const ChiralBlock<Real>& m, Real twist, Real floor) {
    PLAQOS_UNROLL
    for (int k = 0; k < 36; ++k) {
      rows_[k / 6][k % 6] = k % 7 == 0 ? Complex<Real>{m.diagonal[k / 6], twist} : m(k / 6, k % 6);
    }
    PLAQOS_UNROLL
    for (int k = 0; k < 6; ++k) {
      rows_[k][k] = reciprocal(std::max(norm2(rows_[k][k]), floor)) * conj(rows_[k][k]);
      PLAQOS_UNROLL
      for (int j = k + 1; j < 6; ++j) {
        rows_[k][j] = rows_[k][k] * rows_[k][j];
        PLAQOS_UNROLL
        for (int i = k + 1; i < 6; ++i)
          rows_[i][j] = multiply_add(-rows_[i][k], rows_[k][j], rows_[i][j]);
      }
    }
  }

  /// (m + i twist)⁻¹ v
  PLAQOS_INLINE HalfSpinor<Real> solve(HalfSpinor<Real> v) const {
    PLAQOS_UNROLL
    for (int i = 0; i < 6; ++i) {
      PLAQOS_UNROLL
      for (int k = 0; k < i; ++k) v[i] = multiply_add(-rows_[i][k], v[k], v[i]);
      v[i] = rows_[i][i] * v[i];
    }
    PLAQOS_UNROLL
    for (int i = 4; i >= 0; --i) {
      PLAQOS_UNROLL
      for (int k = 5; k > i; --k) v[i] = multiply_add(-rows_[i][k], v[k], v[i]);
    }
    return v;
  }

 private:
  std::array<std::array<Complex<Real>, 6>, 6> rows_;  ///< with the inverse of L's diagonal
};

}  // namespace plaqos::detail
