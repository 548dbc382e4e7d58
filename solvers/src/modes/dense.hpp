#pragma once

#include <plaqos/comm/detail/communicator.hpp>
#include <plaqos/fields/detail/coefficients.hpp>

// Small eigenproblems. One rank solves each, so that all have the same bits.

namespace plaqos::detail {

struct Eigensystem {
  std::vector<double> values;  ///< ascending
  Coefficients vectors;        ///< [component][pair]
};

/// Of the Hermitian matrix whose upper triangle is in `matrix`, as [row][column].
Eigensystem eigensystem(const Communicator& comm, Coefficients matrix, int size);

/// Of A z = value B z, for any square A and B. Those that are zero or infinite are left out.
Coefficients finite_eigenvalues(const Communicator& comm, Coefficients a, Coefficients b, int size);

struct Quadrature {
  std::vector<double> nodes, weights;
};

/// Gauss's, for the measure with this Jacobi matrix: its eigenvalues, and the squares of its
/// eigenvectors' first components.
Quadrature quadrature(const Communicator& comm, std::vector<double> diagonal,
                      std::vector<double> beside);

}  // namespace plaqos::detail
