#pragma once

#include <array>
#include <plaqos/core/complex.hpp>

namespace plaqos {

template <std::floating_point Real>
struct ColourVector {
  using RealPart = Real;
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
};

template <std::floating_point Real>
PLAQOS_INLINE ColourVector<Real> multiply_add(Complex<Real> a, const ColourVector<Real>& v,
                                              const ColourVector<Real>& sum) {
  return {{multiply_add(a, v[0], sum[0]), multiply_add(a, v[1], sum[1]),
           multiply_add(a, v[2], sum[2])}};
}

template <std::floating_point Real>
PLAQOS_INLINE ColourVector<Real> conj(const ColourVector<Real>& v) {
  return {{conj(v[0]), conj(v[1]), conj(v[2])}};
}

template <std::floating_point Real>
PLAQOS_INLINE Real norm2(const ColourVector<Real>& v) {
  return norm2(v[0]) + norm2(v[1]) + norm2(v[2]);
}

/// a† b
template <std::floating_point Real>
PLAQOS_INLINE Complex<Real> dot(const ColourVector<Real>& a, const ColourVector<Real>& b) {
  return multiply_add(conj(a[2]), b[2], multiply_add(conj(a[1]), b[1], conj(a[0]) * b[0]));
}

/// conj(a × b): the row that makes an SU(3) matrix of two orthonormal ones.
template <std::floating_point Real>
PLAQOS_INLINE ColourVector<Real> third_row(const ColourVector<Real>& a,
                                           const ColourVector<Real>& b) {
  return {{conj(multiply_add(-a[2], b[1], a[1] * b[2])),
           conj(multiply_add(-a[0], b[2], a[2] * b[0])),
           conj(multiply_add(-a[1], b[0], a[0] * b[1]))}};
}

template <std::floating_point Real>
PLAQOS_INLINE ColourVector<Real> normalised(const ColourVector<Real>& v) {
  return (1 / std::sqrt(norm2(v))) * v;
}

/// A 3x3 complex matrix; `m[row][column]`.
template <std::floating_point Real>
struct ColourMatrix {
  using RealPart = Real;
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
  PLAQOS_INLINE friend Matrix operator-(const Matrix& m) { return {{-m[0], -m[1], -m[2]}}; }
  PLAQOS_INLINE friend Matrix operator*(Real a, const Matrix& m) {
    return {{a * m[0], a * m[1], a * m[2]}};
  }
  PLAQOS_INLINE friend Matrix operator*(Scalar a, const Matrix& m) {
    return {{a * m[0], a * m[1], a * m[2]}};
  }

  PLAQOS_INLINE friend Vector operator*(const Matrix& m, const Vector& v) {
    return multiply_add(v[2], m.column(2), multiply_add(v[1], m.column(1), v[0] * m.column(0)));
  }

  PLAQOS_INLINE friend Matrix operator*(const Matrix& a, const Matrix& b) {
    Matrix product;
    PLAQOS_UNROLL
    for (int i = 0; i < 3; ++i) {
      product[i] = multiply_add(a[i][2], b[2], multiply_add(a[i][1], b[1], a[i][0] * b[0]));
    }
    return product;
  }
};

template <std::floating_point Real>
PLAQOS_INLINE ColourMatrix<Real> adjoint(const ColourMatrix<Real>& m) {
  return {{conj(m.column(0)), conj(m.column(1)), conj(m.column(2))}};
}

/// sum + m v
template <std::floating_point Real>
PLAQOS_INLINE ColourVector<Real> multiply_add(const ColourMatrix<Real>& m,
                                              const ColourVector<Real>& v, ColourVector<Real> sum) {
  sum = multiply_add(v[0], m.column(0), sum);
  sum = multiply_add(v[1], m.column(1), sum);
  return multiply_add(v[2], m.column(2), sum);
}

/// sum + a b
template <std::floating_point Real>
PLAQOS_INLINE ColourMatrix<Real> multiply_add(const ColourMatrix<Real>& a,
                                              const ColourMatrix<Real>& b, ColourMatrix<Real> sum) {
  PLAQOS_UNROLL
  for (int i = 0; i < 3; ++i) {
    PLAQOS_UNROLL
    for (int k = 0; k < 3; ++k) sum[i] = multiply_add(a[i][k], b[k], sum[i]);
  }
  return sum;
}

template <std::floating_point Real>
PLAQOS_INLINE Complex<Real> trace(const ColourMatrix<Real>& m) {
  return m[0][0] + m[1][1] + m[2][2];
}

template <std::floating_point Real>
PLAQOS_INLINE Complex<Real> determinant(const ColourMatrix<Real>& m) {
  return dot(third_row(m[0], m[1]), m[2]);
}

template <std::floating_point Real>
PLAQOS_INLINE Real norm2(const ColourMatrix<Real>& m) {
  return norm2(m[0]) + norm2(m[1]) + norm2(m[2]);
}

/// The SU(3) matrix from Gram-Schmidt on the first two rows, as MILC reunitarises. Zero stays zero.
template <std::floating_point Real>
PLAQOS_INLINE ColourMatrix<Real> reunitarised(const ColourMatrix<Real>& m) {
  if (norm2(m[0]) == 0 && norm2(m) == 0) return m;
  const ColourVector<Real> first = normalised(m[0]);
  const ColourVector<Real> second = normalised(multiply_add(-dot(first, m[1]), first, m[1]));
  return {{first, second, third_row(first, second)}};
}

/// a b†
template <std::floating_point Real>
PLAQOS_INLINE ColourMatrix<Real> outer_product(const ColourVector<Real>& a,
                                               const ColourVector<Real>& b) {
  return {{a[0] * conj(b), a[1] * conj(b), a[2] * conj(b)}};
}

template <std::floating_point To, class From>
PLAQOS_INLINE ColourVector<To> cast(const ColourVector<From>& v) {
  return {{cast<To>(v[0]), cast<To>(v[1]), cast<To>(v[2])}};
}

template <std::floating_point To, class From>
PLAQOS_INLINE ColourMatrix<To> cast(const ColourMatrix<From>& m) {
  return {{cast<To>(m[0]), cast<To>(m[1]), cast<To>(m[2])}};
}

}  // namespace plaqos
