#pragma once

#include <array>
#include <plaqos/core/complex.hpp>

namespace plaqos {

template <std::floating_point Real>
struct ColourVector {
  using Scalar = Complex<Real>;
  using Vector = ColourVector;
  std::array<Scalar, 3> c;

  PLAQOS_INLINE Scalar& operator[](int i) { return c[i]; }
  PLAQOS_INLINE const Scalar& operator[](int i) const { return c[i]; }

  PLAQOS_INLINE friend Vector operator+(const Vector& a, const Vector& b) {
    return {{a[0] + b[0], a[1] + b[1], a[2] + b[2]}};
  }
  PLAQOS_INLINE friend Vector operator-(const Vector& a, const Vector& b) {
    return {{a[0] - b[0], a[1] - b[1], a[2] - b[2]}};
  }
  PLAQOS_INLINE friend Vector operator-(const Vector& a) { return {{-a[0], -a[1], -a[2]}}; }
  PLAQOS_INLINE friend Vector operator*(Real a, const Vector& v) {
    return {{a * v[0], a * v[1], a * v[2]}};
  }
  PLAQOS_INLINE friend Vector operator*(Scalar a, const Vector& v) {
    return {{a * v[0], a * v[1], a * v[2]}};
  }
  PLAQOS_INLINE friend Vector multiply_add(Scalar a, const Vector& v, const Vector& sum) {
    return {{multiply_add(a, v[0], sum[0]), multiply_add(a, v[1], sum[1]),
             multiply_add(a, v[2], sum[2])}};
  }
  PLAQOS_INLINE friend Vector conj(const Vector& v) {
    return {{conj(v[0]), conj(v[1]), conj(v[2])}};
  }
  PLAQOS_INLINE friend Real norm2(const Vector& v) {
    return norm2(v[0]) + norm2(v[1]) + norm2(v[2]);
  }

  /// a† b
  PLAQOS_INLINE friend Scalar dot(const Vector& a, const Vector& b) {
    return multiply_add(conj(a[2]), b[2], multiply_add(conj(a[1]), b[1], conj(a[0]) * b[0]));
  }

  /// conj(a × b): the row that makes an SU(3) matrix of two orthonormal ones.
  PLAQOS_INLINE friend Vector third_row(const Vector& a, const Vector& b) {
    return {{conj(multiply_add(-a[2], b[1], a[1] * b[2])),
             conj(multiply_add(-a[0], b[2], a[2] * b[0])),
             conj(multiply_add(-a[1], b[0], a[0] * b[1]))}};
  }

  PLAQOS_INLINE friend Vector normalised(const Vector& v) { return (1 / std::sqrt(norm2(v))) * v; }
};

/// A 3x3 complex matrix; `m[row][column]`.
template <std::floating_point Real>
struct ColourMatrix {
  using Scalar = Complex<Real>;
  using Vector = ColourVector<Real>;
  using Matrix = ColourMatrix;
  std::array<Vector, 3> rows;

  PLAQOS_INLINE Vector& operator[](int row) { return rows[row]; }
  PLAQOS_INLINE const Vector& operator[](int row) const { return rows[row]; }

  PLAQOS_INLINE static Matrix identity() {
    Matrix m{};
    m[0][0].re = m[1][1].re = m[2][2].re = 1;
    return m;
  }
  PLAQOS_INLINE Vector column(int j) const { return {{rows[0][j], rows[1][j], rows[2][j]}}; }

  PLAQOS_INLINE friend Matrix operator+(const Matrix& a, const Matrix& b) {
    return {{a[0] + b[0], a[1] + b[1], a[2] + b[2]}};
  }
  PLAQOS_INLINE friend Matrix operator-(const Matrix& a, const Matrix& b) {
    return {{a[0] - b[0], a[1] - b[1], a[2] - b[2]}};
  }
  PLAQOS_INLINE friend Matrix operator*(Real a, const Matrix& m) {
    return {{a * m[0], a * m[1], a * m[2]}};
  }
  PLAQOS_INLINE friend Matrix operator*(Scalar a, const Matrix& m) {
    return {{a * m[0], a * m[1], a * m[2]}};
  }
  PLAQOS_INLINE friend Matrix adjoint(const Matrix& m) {
    return {{conj(m.column(0)), conj(m.column(1)), conj(m.column(2))}};
  }

  /// sum + m v
  PLAQOS_INLINE friend Vector multiply_add(const Matrix& m, const Vector& v, Vector sum) {
    sum = multiply_add(v[0], m.column(0), sum);
    sum = multiply_add(v[1], m.column(1), sum);
    return multiply_add(v[2], m.column(2), sum);
  }
  PLAQOS_INLINE friend Vector operator*(const Matrix& m, const Vector& v) {
    return multiply_add(v[2], m.column(2), multiply_add(v[1], m.column(1), v[0] * m.column(0)));
  }

  /// sum + a b
  PLAQOS_INLINE friend Matrix multiply_add(const Matrix& a, const Matrix& b, Matrix sum) {
    PLAQOS_UNROLL
    for (int i = 0; i < 3; ++i) {
      PLAQOS_UNROLL
      for (int k = 0; k < 3; ++k) sum[i] = multiply_add(a[i][k], b[k], sum[i]);
    }
    return sum;
  }
  PLAQOS_INLINE friend Matrix operator*(const Matrix& a, const Matrix& b) {
    Matrix product;
    PLAQOS_UNROLL
    for (int i = 0; i < 3; ++i) {
      product[i] = multiply_add(a[i][2], b[2], multiply_add(a[i][1], b[1], a[i][0] * b[0]));
    }
    return product;
  }

  PLAQOS_INLINE friend Scalar trace(const Matrix& m) { return m[0][0] + m[1][1] + m[2][2]; }
  PLAQOS_INLINE friend Scalar determinant(const Matrix& m) {
    return dot(third_row(m[0], m[1]), m[2]);
  }
  PLAQOS_INLINE friend Real norm2(const Matrix& m) {
    return norm2(m[0]) + norm2(m[1]) + norm2(m[2]);
  }

  /// The SU(3) matrix from Gram-Schmidt on the first two rows, as MILC reunitarises.
  PLAQOS_INLINE friend Matrix reunitarised(const Matrix& m) {
    const Vector first = normalised(m[0]);
    const Vector second = normalised(multiply_add(-dot(first, m[1]), first, m[1]));
    return {{first, second, third_row(first, second)}};
  }
};

template <std::floating_point To, class From>
PLAQOS_INLINE ColourVector<To> cast(const ColourVector<From>& v) {
  return {{cast<To>(v[0]), cast<To>(v[1]), cast<To>(v[2])}};
}

template <std::floating_point To, class From>
PLAQOS_INLINE ColourMatrix<To> cast(const ColourMatrix<From>& m) {
  return {{cast<To>(m[0]), cast<To>(m[1]), cast<To>(m[2])}};
}

}  // namespace plaqos
