#pragma once

#include <plaqos/fields/detail/matrix_field.hpp>

namespace plaqos::detail {

/// The weight of one path of each kind.
struct PathWeights {
  double one_link, three_staple, five_staple, seven_staple, lepage;
};

inline constexpr PathWeights hisq_first_level{1.0 / 8, 1.0 / 16, 1.0 / 64, 1.0 / 384, 0};

constexpr PathWeights hisq_second_level(double naik_epsilon) {
  return {1 + naik_epsilon / 8, 1.0 / 16, 1.0 / 64, 1.0 / 384, -1.0 / 8};
}

constexpr double hisq_naik_weight(double naik_epsilon) { return -(1 + naik_epsilon) / 24; }

/// One level of smearing, with its temporaries. All fields are four links in one precision, and an
/// output is never the input.
class Smearer {
 public:
  explicit Smearer(const Lattice& lattice, Precision precision = Precision::float64);

  /// The weighted sum of paths. With a Lepage term, `u` must be unitary.
  void fatten(const MatrixField& fat, const MatrixField& u, const PathWeights& weights) const;

  /// weight * U_mu(x) U_mu(x + mu) U_mu(x + 2 mu)
  void lengthen(const MatrixField& long_links, const MatrixField& u, double weight) const;

 private:
  MatrixField scratch_;
};

/// out = in (in† in)^(-1/2); the two may be the same field.
void project_to_unitary(const MatrixField& out, const MatrixField& in);

}  // namespace plaqos::detail
