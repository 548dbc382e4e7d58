#pragma once

#include <optional>
#include <plaqos/comm/lattice.hpp>
#include <plaqos/fields/detail/matrix_field.hpp>
#include <span>
#include <vector>

namespace plaqos {

namespace detail {
/// Where the last heat bath on a field stopped, so that the next takes other random numbers.
struct ChainPosition {
  std::uint64_t chain;  ///< tells apart chains that began on different links
  int sweeps;
  double link_trace;  ///< shows whether the links are still those that it left
};
}  // namespace detail

/// Links further from SU(3) than this are not taken for rounded SU(3) matrices.
inline constexpr double su3_tolerance = 1e-4;

/// A 3x3 matrix in double precision on each link, in device memory. U_mu(x) joins x to x + mu and
/// carries no staggered or boundary phase. It is a value: a copy has its own numbers.
class GaugeField {
 public:
  /// Unit links.
  explicit GaugeField(const Lattice& lattice);
  GaugeField(const GaugeField& other) : links_(other.links_.clone()), chain_(other.chain_) {}
  GaugeField& operator=(const GaugeField& other) { return *this = GaugeField(other); }
  GaugeField(GaugeField&&) noexcept = default;
  GaugeField& operator=(GaugeField&&) noexcept = default;
  ~GaugeField() = default;

  const Lattice& lattice() const { return links_.lattice(); }

  /// This rank's links in host memory, as [t][z][y][x][mu][row][column].
  void import_sites(std::span<const std::complex<double>> values);
  std::vector<std::complex<double>> export_sites() const;

  // Not public, like everything that names `detail`.
  explicit GaugeField(detail::MatrixField links) : links_(std::move(links)) {}
  const detail::MatrixField& links() const { return links_; }
  std::optional<detail::ChainPosition>& chain() { return chain_; }

 private:
  detail::MatrixField links_;
  std::optional<detail::ChainPosition> chain_;
};

/// SU(3) links that depend on the seed and the global site only: 1 + roughness * (a Gaussian
/// matrix), reunitarised. Roughness 0 gives unit links, and 10 a plaquette near 0.
GaugeField random_gauge(const Lattice& lattice, std::uint64_t seed, double roughness);

/// Brings each link back to SU(3) as MILC does, by Gram-Schmidt on its first two rows. A link that
/// is zero, as across an open boundary, stays zero.
void reunitarise(GaugeField& gauge);

/// The mean of Re tr U_p / 3 over all plaquettes: 1 on a unit field.
double plaquette(const GaugeField& gauge);

/// The same over the planes xy, xz and yz.
double spatial_plaquette(const GaugeField& gauge);

/// The mean of Re tr U / 3 over all links.
double link_trace(const GaugeField& gauge);

}  // namespace plaqos
