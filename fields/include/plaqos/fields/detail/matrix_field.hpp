#pragma once

#include <algorithm>
#include <plaqos/fields/detail/box_ghosts.hpp>
#include <span>

namespace plaqos::detail {

/// Some colour matrices at each site, in a precision that is chosen at run time: links, staples,
/// forces. Kernels take it as a `Field<ColourMatrix<Real>>`.
class MatrixField : public SiteArray {
 public:
  /// All zero. `precision` is float64 or float32.
  MatrixField(const Lattice& lattice, const std::string& label, int count = 4,
              Precision precision = Precision::float64);
  /// For a kernel that is about to write all of it.
  static MatrixField unfilled(const Lattice& lattice, const std::string& label, int count = 4,
                              Precision precision = Precision::float64);

  Precision precision() const;
  MatrixField slice(int first, int count) const {
    return MatrixField(SiteArray::slice(first, count));
  }
  MatrixField clone() const { return MatrixField(SiteArray::clone()); }

  /// Local sites from the lexicographic number `first_site` on, as [site][matrix][row][column] in
  /// host memory. Not collective, and the memory they take is bounded.
  void import_sites(int first_site, std::span<const std::complex<double>> values) const;
  void export_sites(int first_site, std::span<std::complex<double>> values) const;

 private:
  explicit MatrixField(SiteArray matrices) : SiteArray(std::move(matrices)) {}
};

/// A halo, fetched once, that kernels take as a `Halo<ColourMatrix<Real>>`.
struct MatrixHalo {
  explicit MatrixHalo(const MatrixField& matrices, const Depth& depth = 1, Fetch when = Fetch::once)
      : field(matrices), ghosts(ghosts_of(matrices, depth, when)) {}

  MatrixField field;
  std::shared_ptr<const BoxGhosts> ghosts;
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

  double su3_error() const { return std::max(unitarity_error, determinant_error); }
};

/// Of four links in double precision.
MatrixExtremes measure_extremes(const MatrixField& links);

/// The same, but throws if the field holds a NaN or an infinity. `what` names it.
MatrixExtremes require_finite(const MatrixField& field, const char* what);

/// Tells apart two fields of four links in double precision. It is the same on every rank grid.
std::uint64_t fingerprint(const MatrixField& links);

/// Sums of the same links with fixed, irregular weights. They are about 1 and, unlike a
/// fingerprint, change by no more than the links' numbers do when those are rounded.
std::array<double, 2> signature(const MatrixField& links);

/// out = in, on fields of four links. `in` is double precision.
void copy_links(const MatrixField& out, const MatrixField& in);

/// out = a + weight b, on fields of four links in double precision. `out` may be either.
void add_links(const MatrixField& out, const MatrixField& a, double weight, const MatrixField& b);

}  // namespace plaqos::detail
