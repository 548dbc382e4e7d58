#pragma once

#include <cmath>

#include "spectral_density.hpp"

// Costs are counts, in units of one application of the positive operator to one of twelve sources.
// Their ratios are those of HISQ on an H100.

namespace plaqos::detail {

/// Of a CG iteration, for each of `batch` sources.
constexpr double iteration_cost(int batch) { return 1.08 + 1.9 / batch; }

/// No set-up that gains much takes less. A solve that costs less is spared the survey.
inline constexpr double least_deflation_cost = 20'000;

/// Solves for each of `sources`, at each of several shifts of the operator.
struct Workload {
  std::vector<double> shifts;
  int sources, batch;
  double tolerance;
};

struct DeflationPlan {
  int modes = 0;           ///< none, if no memory is left for any
  double cost = HUGE_VAL;  ///< of the set-up and all solves
};

/// What a survey of the spectrum predicts.
class DeflationCosts {
 public:
  explicit DeflationCosts(const DiracOperator& dirac);

  double plain_iterations(double shift, double tolerance) const;
  /// Of the solves alone.
  double deflated_cost(const Workload& work, int modes) const;
  /// The cheapest that fits in `bytes`.
  DeflationPlan plan(const Workload& work, double bytes) const;

 private:
  double iterations_above(double least, double shift, double tolerance) const;
  double set_up_cost(int modes) const;

  ModeProblem problem_;
  SpectralDensity density_;
};

/// What the operator adds to the one whose modes are sought: 4m², or 0.
double shift_of(const DiracOperator& dirac);

}  // namespace plaqos::detail
