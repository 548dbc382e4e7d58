#include "filter.hpp"

#include <cmath>

namespace plaqos::detail {
namespace {

/// Past this, more restarts are cheaper than a sharper filter.
constexpr int highest_degree = 127;
/// The logarithm of the most by which the filter may fall, within single precision's range.
constexpr double deepest_fall = 18;

/// The logarithm of twice the gain of the lowest mode. A weak filter wastes the fewest hops, and a
/// strong one the fewest block products, which take over with many modes.
double strength(int count) { return Filter::spares_restarts(count) ? 5.3 : 3.4 + count / 1000.0; }

}  // namespace

Filter::Filter(const SpectralDensity& density, int count, double passed) : top_(density.top()) {
  const double bottom = density.bottom(), top = density.top();
  const double narrowest = (top - bottom) * std::pow(strength(count) / (2 * highest_degree), 2);
  cut_ =
      std::max({density.value_at(passed), density.value_past(0.75 * passed), bottom + narrowest});
  const double centre = (top + cut_) / 2, radius = (top - cut_) / 2;
  const bool has_room = cut_ < (bottom + top) / 2;
  const int wanted =
      has_room ? static_cast<int>(std::min(strength(count) / std::acosh((centre - bottom) / radius),
                                           deepest_fall / std::acosh(centre / radius)))
               : 1;
  if (wanted <= 1) {  // a straight line needs no cut
    steps_ = {{top > 0 ? 1 / top : 1, 0}};
    cut_ = HUGE_VAL;
    least_ = 0;
    return;
  }
  // The coefficients of Chebyshev iteration, whose residual is this polynomial. With an odd degree,
  // an eigenvalue past the estimated top cannot pass for a low one.
  steps_ = {{1 / centre, 0}};
  for (double ratio = radius / centre; degree() < (wanted | 1);) {
    ratio = 1 / (2 * centre / radius - ratio);
    const double memory = 2 * ratio * centre / radius - 1;
    const double alpha = 2 * ratio / radius;
    steps_.push_back({alpha, memory * steps_.back().alpha / alpha});
  }
  least_ = -(*this)(cut_);
}

double Filter::operator()(double value) const {
  double r = 1, p = 0;
  for (const Step& step : steps_) {
    p = r + step.beta * p;
    r -= step.alpha * value * p;
  }
  return r;
}

void Filter::apply(const ModeProblem& problem, const FieldSpan& x, const FieldSpan& work) const {
  for (const Step& step : steps_) problem.descend(x, work, step.alpha, step.beta);
}

}  // namespace plaqos::detail
