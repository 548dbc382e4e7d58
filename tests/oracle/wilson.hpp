#pragma once

#include <optional>

#include "oracle/plain.hpp"

namespace plaqos::oracle {

/// A dense 4x4 matrix, row by row.
using SpinMatrix = std::array<Number, 16>;

/// gamma_x, gamma_y, gamma_z and gamma_t.
using Gammas = std::array<SpinMatrix, 4>;
extern const Gammas chiral_gammas, degrand_rossi_gammas, non_relativistic_gammas;

/// gamma_t gamma_x gamma_y gamma_z v, for any number of spinors.
Values times_gamma5(const Values& v, const Gammas& gammas = chiral_gammas);

struct WilsonParameters {
  double kappa, csw, mu;
  std::optional<double> epsilon;
  Phases boundary;
};

/// M = A - H/2 with dense matrices in spin, for any number of sources.
class WilsonMatrix {
 public:
  WilsonMatrix(const Box& box, Values links, const WilsonParameters& parameters,
               const Gammas& gammas = chiral_gammas);

  /// M† in place of M, and likewise for its parts.
  WilsonMatrix adjoint() const;

  Values hop(const Values& v) const;
  Values site_term(const Values& v) const;
  Values site_inverse(const Values& v) const;
  Values operator()(const Values& v) const { return combined(1, site_term(v), -0.5, hop(v)); }

  /// The sum of ln |det A| over the sites of one parity.
  double log_determinant(int parity) const;

  /// Colour vectors at each site.
  int components() const { return size_ / 3; }

 private:
  Box box_;
  Values links_;
  Phases boundary_;
  Gammas gammas_;
  int size_;
  double forward_sign_ = -1;
  std::vector<Values> terms_;  ///< A at each site, row by row
};

}  // namespace plaqos::oracle
