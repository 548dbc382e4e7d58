#pragma once

#include <plaqos/solvers/multigrid.hpp>
#include <vector>

#include "level_schur_form.hpp"

// A smoother is a fixed polynomial q(K) that approximates (1 - K)⁻¹ on all but the low modes. Its
// steps need no sums, and their vector updates are part of the hop.

namespace plaqos::detail {

/// The `steps` coefficients of q, lowest power first, that leave the least residual for a random
/// source. GCR would find the same polynomial for that source.
std::vector<double> fit_smoother(const LevelOperator& op, int steps);

/// That of the coarse links on the finest level, whose fields alone can have 16 bits.
Precision smoother_precision(const LevelOperator& op, const MultigridOptions& options);

class Smoother {
 public:
  /// The polynomial is applied in `precision`. `form` and `q` outlive this.
  Smoother(const LevelSchurForm& form, const std::vector<double>& q, int most_sources,
           Precision precision);

  /// z += q(K) (c - (1 - K) z)
  void improve(const FieldSpan& z, const FieldSpan& c) const;

 private:
  const LevelSchurForm& form_;
  const std::vector<double>& q_;
  FieldStorage image_;  ///< of z, in single precision
  FieldStorage residual_, sum_;
};

}  // namespace plaqos::detail
