#pragma once

#include <plaqos/fields/detail/coefficients.hpp>

#include "mode_problem.hpp"

namespace plaqos::detail {

/// The inverse of a positive system within the space of some modes: V (V† A V)⁻¹ V†. Applied to a
/// residual, it gives the best correction in that space, whether or not the modes are exact.
class Deflation final : public LinearOperator {
 public:
  Deflation(const DiracOperator& dirac, const Modes& modes);

  const Modes& modes() const { return modes_; }
  /// The system that this belongs to.
  std::unique_ptr<ReducedSystem> system() const;
  /// What CG should need for one digit of what is left.
  double iterations_per_digit() const;

  void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) const override;

  /// x is the part of M⁻¹ b that the modes carry. Both are double precision, on all sites.
  void low_mode_part(const FieldSpan& x, const FieldSpan& b) const;

 private:
  const FieldSpan& vectors() const { return modes_.vectors().span(); }
  void diagonalise();
  /// out = V U weights U† V† in. The two may be the same.
  void weigh(const FieldSpan& out, const FieldSpan& in, const std::vector<double>& weights) const;

  std::shared_ptr<const Dirac> dirac_;
  const StaggeredDirac* staggered_;
  Modes modes_;
  std::vector<double> values_;  ///< of V† A V
  Coefficients rotation_;       ///< its eigenvectors U; empty if it is diagonal
  std::vector<double> weights_, odd_weights_;
};

}  // namespace plaqos::detail
