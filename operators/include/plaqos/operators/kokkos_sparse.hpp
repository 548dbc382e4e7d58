#pragma once

#include <KokkosSparse_CrsMatrix.hpp>
#include <limits>
#include <plaqos/core/kokkos_queue.hpp>
#include <plaqos/operators/detail/sparse_rows.hpp>

namespace plaqos {

using SparseMatrix =
    KokkosSparse::CrsMatrix<Kokkos::complex<double>, int,
                            Kokkos::DefaultExecutionSpace::device_type, void, std::size_t>;

/// A `KokkosSparse::CrsMatrix` of complex numbers, on any device and with any index types.
template <class Matrix>
concept ComplexCrsMatrix = requires {
  typename Matrix::row_map_type;
  typename Matrix::index_type;
  typename Matrix::values_type;
  typename Matrix::value_type::value_type;
};

/// M as a matrix, or for a single parity the Schur form on that. The lattice must be on one rank.
///
/// Rows and columns count (site, component, colour), colour fastest and sites in lexicographic
/// order. Each row is sorted, holds its diagonal, and holds no other zero. The matrix is found by
/// applying the operator, and checked against it: this throws for an operator that is not linear,
/// or that joins a site to more than 1024 others.
template <ComplexCrsMatrix Matrix = SparseMatrix>
Matrix to_crs_matrix(const DiracOperator& dirac, Sites sites = Sites::all) {
  using Ordinal = typename Matrix::non_const_ordinal_type;
  using Offset = typename Matrix::non_const_size_type;
  const auto rows =
      detail::sparse_rows(dirac, sites, static_cast<double>(std::numeric_limits<Ordinal>::max()),
                          static_cast<double>(std::numeric_limits<Offset>::max()));
  std::size_t entries = 0;
  for (const auto& row : rows) entries += row.size();

  const auto named = [](const std::string& label) {
    return Kokkos::view_alloc(Kokkos::WithoutInitializing, "plaqos::sparse " + label);
  };
  const typename Matrix::row_map_type::non_const_type offsets(named("offsets"), rows.size() + 1);
  const typename Matrix::index_type columns(named("columns"), entries);
  const typename Matrix::values_type values(named("values"), entries);
  const auto host_offsets = Kokkos::create_mirror_view(offsets);
  const auto host_columns = Kokkos::create_mirror_view(columns);
  const auto host_values = Kokkos::create_mirror_view(values);
  Offset next = host_offsets(0) = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const auto& [column, value] : rows[row]) {
      host_columns(next) = static_cast<Ordinal>(column);
      host_values(next++) = typename Matrix::value_type(value.real(), value.imag());
    }
    host_offsets(row + 1) = next;
  }

  const Queue& queue = dirac.lattice().queue();
  Kokkos::deep_copy(queue.state().space, offsets, host_offsets);
  Kokkos::deep_copy(queue.state().space, columns, host_columns);
  Kokkos::deep_copy(queue.state().space, values, host_values);
  queue.wait("plaqos: copy the sparse matrix to the device");
  const auto size = static_cast<Ordinal>(rows.size());
  return Matrix("plaqos::sparse matrix", size, size, next, values, offsets, columns);
}

}  // namespace plaqos
