#pragma once

#include "dense.hpp"
#include "mode_problem.hpp"

namespace plaqos::detail {

/// Roughly how many eigenvalues lie where. Lanczos steps on one noise vector give a quadrature rule
/// whose weights count the eigenvalues near each node.
class SpectralDensity {
 public:
  /// Takes enough steps to know the ends of the spectrum.
  explicit SpectralDensity(ModeProblem& problem);

  /// Takes more, until several nodes lie among the lowest `count` eigenvalues.
  void resolve(double count, int most_steps);

  /// A little above the largest eigenvalue.
  double top() const;
  /// At or below the least, unless that stands alone.
  double bottom() const;
  /// The value below which `count` eigenvalues lie.
  double value_at(double count) const;
  /// A value clear of the lowest `count`, even if the last of those has many copies.
  double value_past(double count) const;

 private:
  struct Stair {
    double value, weight;
  };

  void take_steps(int total);
  void count_eigenvalues();

  const ModeProblem& problem_;
  FermionField fields_;
  FieldSpan now_, before_, image_;
  std::vector<double> diagonal_, beside_;
  bool is_exact_ = false;  ///< the steps have exhausted the distinct eigenvalues
  Quadrature rule_;
  std::vector<Stair> stairs_;
};

}  // namespace plaqos::detail
