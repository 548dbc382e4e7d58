#pragma once

#include <plaqos/fields/gauge_field.hpp>

namespace plaqos {

/// A traceless anti-Hermitian matrix in double precision on each link, in device memory. It is a
/// value: a copy has its own numbers.
class MomentumField {
 public:
  /// All zero.
  explicit MomentumField(const Lattice& lattice) : matrices_(lattice, "momenta") {}
  MomentumField(const MomentumField& other) : matrices_(other.matrices_.clone()) {}
  MomentumField& operator=(const MomentumField& other) { return *this = MomentumField(other); }
  MomentumField(MomentumField&&) noexcept = default;
  MomentumField& operator=(MomentumField&&) noexcept = default;
  ~MomentumField() = default;

  const Lattice& lattice() const { return matrices_.lattice(); }

  /// This rank's matrices in host memory, as [t][z][y][x][mu][row][column]. Importing throws, and
  /// changes nothing, unless each is finite, traceless and anti-Hermitian to single precision.
  void import_sites(std::span<const std::complex<double>> values);
  std::vector<std::complex<double>> export_sites() const;

  // Not public, like everything that names `detail`.
  const detail::MatrixField& matrices() const { return matrices_; }

 private:
  detail::MatrixField matrices_;
};

}  // namespace plaqos
