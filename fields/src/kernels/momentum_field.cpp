#include <plaqos/core/detail/require.hpp>
#include <plaqos/core/su3_algebra.hpp>
#include <plaqos/fields/detail/assign_momenta.hpp>
#include <plaqos/fields/field.hpp>
#include <plaqos/fields/site_sums.hpp>

namespace plaqos {
namespace detail {
namespace {

using Matrix = ColourMatrix<double>;

struct AlgebraErrorTerms {
  Matrices<double> momenta;

  /// The squares of a matrix's size and of its relative distance from su(3).
  PLAQOS_INLINE std::array<double, 2> operator()(const Site& x, int mu) const {
    const Matrix m = momenta(x, mu);
    const double size = norm2(m);
    return {size, size > 0 ? norm2(m - traceless_antihermitian(m)) / size : 0};
  }
};

}  // namespace

void assign_momenta(MomentumField& momenta, const MatrixField& values) {
  const auto [size, error] = reduce_links<Combine::max>(values.lattice(), "plaqos::check_momenta",
                                                        AlgebraErrorTerms{values});
  require(std::isfinite(size),
          "the momenta hold a NaN, an infinity or a number too large to square");
  require(error <= 1e-12, "momenta must be traceless and anti-Hermitian");
  copy_links(momenta.matrices(), values);
}

}  // namespace detail

using namespace detail;

void MomentumField::import_sites(std::span<const std::complex<double>> values) {
  GaugeField matrices(lattice());
  matrices.import_sites(values);
  assign_momenta(*this, matrices.links());
}

std::vector<std::complex<double>> MomentumField::export_sites() const {
  return GaugeField(matrices_).export_sites();
}

}  // namespace plaqos
