#pragma once

#include <plaqos/fields/detail/blas.hpp>
#include <span>

namespace plaqos::detail {

/// A batch of sources b in double precision, each times a power of two. That is exact, and brings
/// any source into the range of single precision.
class ScaledSource {
 public:
  /// On `sites`, where it is zero beyond those of `source`. `largest` is what `require_finite` gave
  /// for these sources.
  ScaledSource(const LatticeState& lattice, const FieldSpan& source,
               std::span<const double> largest, Sites sites);

  const FieldSpan& span() const { return b_.span; }
  double norm(int source) const { return norms_[source]; }

  /// From a solution for the sources as they were given to one for these, and back. That of a zero
  /// source becomes zero.
  void scale(const FieldSpan& x) const { assign(x, scale_, x); }
  void unscale(const FieldSpan& x) const { assign(x, unscale_, x); }

 private:
  FieldStorage b_;
  Coefficients scale_, unscale_;
  std::vector<double> norms_;
};

}  // namespace plaqos::detail
