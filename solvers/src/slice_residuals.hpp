#pragma once

#include <span>
#include <vector>

namespace plaqos::detail {

/// How well one source is solved, one time slice at a time.
///
/// A residual that is small over the lattice says nothing of slices where the solution is smaller
/// still. So each slice's residual is compared with its own part of the solution.
class SliceResiduals {
 public:
  /// From the norms of each slice of r = b - M x and of x, and that of b.
  SliceResiduals(std::span<const double> r, std::span<const double> x, double b, double tolerance);

  /// As in `SourceReport`. The first is infinite where it is not a number.
  double true_residual() const { return true_residual_; }
  double slice_residual() const;

  /// The slices that are over their tolerance or near it. Leaving out the others, whose rounding
  /// errors alone are larger than all that is left to find, lets a correction reach further.
  std::vector<bool> slices_in_need() const;
  /// The norm of r on some slices.
  double norm_on(const std::vector<bool>& slices) const;
  /// A norm of r that would leave no slice in need, wherever it lay.
  double harmless_norm() const;

  /// Where the solution cancels to nothing beside a large slice, only rounding errors of that one
  /// are left. They show as a residual that a round, which met its `aim`, did not lower. Exempts
  /// such slices among those that were `taken`; true if there are any.
  bool exempt_rounding(const SliceResiduals& after, const std::vector<bool>& taken, double aim);

  /// Takes the residuals of `after`, and keeps its exemptions.
  void move_on_to(const SliceResiduals& after);

 private:
  double ratio(std::size_t t) const;

  std::vector<double> r_;
  std::vector<double> yardsticks_;  ///< what each slice's residual is measured against
  std::vector<bool> exempt_;
  double slice_tolerance_;
  double true_residual_;
};

}  // namespace plaqos::detail
