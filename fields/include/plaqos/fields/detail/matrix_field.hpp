#pragma once

#include <plaqos/comm/lattice.hpp>
#include <plaqos/core/detail/buffer.hpp>
#include <span>

namespace plaqos::detail {

/// Some colour matrices at each site: links, staples, forces. Sites lie in lexicographic order in a
/// box that has one extra layer, corners included, on each side with a halo (see `HaloBox`).
///
/// A handle, like a `Kokkos::View`: copies share the numbers, and `const` does not protect them.
class MatrixField {
 public:
  /// All zero. `precision` is float64 or float32.
  MatrixField(const Lattice& lattice, const std::string& label, int count = 4,
              Precision precision = Precision::float64);

  const Lattice& lattice() const { return lattice_; }
  int count() const { return count_; }
  Precision precision() const { return precision_; }
  /// Throws if the field was moved from.
  std::byte* data() const;

  /// A handle on some of the matrices.
  MatrixField slice(int first, int count) const;
  MatrixField clone() const;

  /// Fills the extra layers from the neighbours. Kernels write local sites only, so whoever reads
  /// a neighbouring site calls this first. Free on a lattice without halos.
  void refresh_halo() const;

  /// Local sites from the lexicographic number `first_site` on, as [site][matrix][row][column] in
  /// host memory. Not collective, and the memory they take is bounded.
  void import_sites(int first_site, std::span<const std::complex<double>> values) const;
  void export_sites(int first_site, std::span<std::complex<double>> values) const;

 private:
  std::size_t matrix_bytes() const;

  Lattice lattice_;
  int count_;
  Precision precision_;
  Buffer buffer_;
  std::byte* data_;
};

/// A link that is exactly zero is absent, as across an open boundary.
enum class ZeroLinks { none, some };

/// The worst of any matrix that is not zero. Each is infinite if the field holds a NaN.
struct MatrixExtremes {
  double largest_element;    ///< of the real and imaginary parts
  double largest_row_norm;   ///< root mean square over the three rows
  double unitarity_error;    ///< |U U† - 1|
  double determinant_error;  ///< |det U - 1|
  ZeroLinks zero_links;
};

/// Of four links in double precision.
MatrixExtremes measure_extremes(const MatrixField& links);

/// The same, but throws if the field holds a NaN or an infinity. `what` names it.
MatrixExtremes require_finite(const MatrixField& field, const char* what);

/// Tells apart two fields of four links in double precision. It is the same on every rank grid.
std::uint64_t fingerprint(const MatrixField& links);

enum class FromSite { same, behind };

/// out_mu(x) = in_mu(x), or in_mu(x - mu), on two distinct fields of four links. `in` is double
/// precision.
void copy_links(const MatrixField& out, const MatrixField& in, FromSite from = FromSite::same);

}  // namespace plaqos::detail
