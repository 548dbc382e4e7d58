#pragma once

#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/tiles.hpp>
#include <plaqos/fields/detail/halo_box.hpp>
#include <plaqos/fields/detail/matrix_field.hpp>

namespace plaqos::detail {

inline HaloBox halo_box(const MatrixField& field) {
  return HaloBox(field.lattice().state().geometry);
}

/// What kernels use to read and write a MatrixField whose precision is that of Real. A site is a
/// number from `HaloBox`.
template <std::floating_point Real>
struct Matrices {
  Complex<Real>* data = nullptr;
  std::size_t matrix_stride = 0;

  Matrices() = default;
  // Implicit, so that a kernel's fields are initialised straight from MatrixFields.
  Matrices(const MatrixField& field)
      : data(reinterpret_cast<Complex<Real>*>(field.data())),
        matrix_stride(9 * padded(halo_box(field).volume)) {}

  PLAQOS_INLINE ColourMatrix<Real> operator()(int matrix, int site) const {
    const Complex<Real>* words = data + matrix * matrix_stride + first_word(site, 9);
    ColourMatrix<Real> m;
    PLAQOS_UNROLL
    for (int k = 0; k < 9; ++k) m[k / 3][k % 3] = words[k * tile_width];
    return m;
  }

  PLAQOS_INLINE void store(int matrix, int site, const ColourMatrix<Real>& m) const {
    Complex<Real>* words = data + matrix * matrix_stride + first_word(site, 9);
    PLAQOS_UNROLL
    for (int k = 0; k < 9; ++k) words[k * tile_width] = m[k / 3][k % 3];
  }
};

}  // namespace plaqos::detail
