#pragma once

#include <array>
#include <complex>

namespace plaqos {

/// A site, or the extents of a lattice or a rank grid, in the order x, y, z, t.
using Coordinates = std::array<int, 4>;

/// How a field is stored. `fixed16` is 16-bit fixed point with a float scale; its arithmetic is
/// single precision. Sums are double in every case.
enum class Precision { float64, float32, fixed16 };

/// The sites that a field covers. A site is even when x + y + z + t is.
enum class Sites { even, odd, all };

/// How a View numbers this rank's sites.
enum class SiteNumbering {
  lexicographic,  ///< x runs fastest, then y, z and t
  even_odd        ///< the even sites in that order, and then the odd ones
};

enum class Dagger { no, yes };

/// Real numbers kept for each link of an operator. 12 and 8 hold SU(3) and 13 and 9 hold U(3), all
/// times one common scale; 18 holds any matrix. `automatic` is the smallest that holds the
/// links, but on a CPU long links keep 18 reals.
enum class LinkFormat { automatic, reals18, reals13, reals12, reals9, reals8 };

/// How the site term of a Wilson operator is inverted where it has a clover term. `stored` keeps a
/// second field. `dynamic` factorises each block whenever it is needed. `automatic` is the faster
/// on this back end.
enum class CloverInverse { automatic, stored, dynamic };

/// What a coarse operator of multigrid is made from, with P the prolongation.
enum class CoarseForm {
  plain,          ///< P† M P
  preconditioned  ///< P† A⁻¹ M P, where A is the site term of M
};

/// For each direction, the factor of modulus 1 in psi(x + extent) = factor * psi(x).
using BoundaryPhases = std::array<std::complex<double>, 4>;
inline constexpr BoundaryPhases antiperiodic_time{1.0, 1.0, 1.0, -1.0};
inline constexpr BoundaryPhases periodic_time{1.0, 1.0, 1.0, 1.0};

}  // namespace plaqos
