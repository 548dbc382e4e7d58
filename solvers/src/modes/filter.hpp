#pragma once

#include "spectral_density.hpp"

namespace plaqos::detail {

/// The Chebyshev polynomial of A that is 1 at 0, falls up to a cut, and stays small from there to
/// the top of the spectrum. It turns the lowest modes, which crowd together, into the largest.
class Filter {
 public:
  /// For `count` modes, with about `passed` eigenvalues below the cut.
  Filter(const SpectralDensity& density, int count, double passed);

  /// That which leaves the last of `count` modes well clear of the cut.
  static double usual_passed(int count) {
    return (spares_restarts(count) ? 1.23 : 1.4) * count + 36;
  }
  /// With so many modes a restart is dear, and the filter is made sharp enough to need none.
  static bool spares_restarts(int count) { return count >= 600; }

  int degree() const { return static_cast<int>(steps_.size()); }
  /// Only eigenvalues below this keep their order.
  double cut() const { return cut_; }
  double top() const { return top_; }
  /// The polynomial is not below this anywhere in the spectrum.
  double least() const { return least_; }
  double operator()(double value) const;

  /// In place. `work` is shaped like x.
  void apply(const ModeProblem& problem, const FieldSpan& x, const FieldSpan& work) const;

 private:
  struct Step {
    double alpha, beta;
  };

  double cut_, top_, least_;
  std::vector<Step> steps_;
};

}  // namespace plaqos::detail
