#include "slice_residuals.hpp"

#include <cmath>
#include <numeric>
#include <plaqos/solvers/solve.hpp>

namespace plaqos::detail {
namespace {

/// Where the range of a double ends.
constexpr double negligible = 1e-300;
/// Of the tolerance: a slice above this is corrected too, once any is.
constexpr double near_share = 0.1;
/// In time slices, of the square of a three-link hop.
constexpr std::size_t reach = 6;

double norm_of(std::span<const double> slices) {
  return std::accumulate(slices.begin(), slices.end(), 0.0,
                         [](double sum, double slice) { return std::hypot(sum, slice); });
}

}  // namespace

SliceResiduals::SliceResiduals(std::span<const double> r, std::span<const double> x, double b,
                               double tolerance)
    : r_(r.begin(), r.end()),
      yardsticks_(r.size()),
      exempt_(r.size()),
      slice_tolerance_(slice_tolerance(tolerance)),
      true_residual_(norm_of(r) / (b > 0 ? b : 1)) {
  const double x_norm = norm_of(x);
  if (!std::isfinite(true_residual_ + x_norm)) true_residual_ = HUGE_VAL;
  if (!std::isnormal(x_norm)) return;
  for (std::size_t t = 0; t < x.size(); ++t) yardsticks_[t] = b * (x[t] / x_norm);
}

double SliceResiduals::ratio(std::size_t t) const {
  if (r_[t] < negligible || exempt_[t]) return 0;
  return r_[t] < yardsticks_[t] ? r_[t] / yardsticks_[t] : 1;
}

double SliceResiduals::slice_residual() const {
  double worst = 0;
  for (std::size_t t = 0; t < r_.size(); ++t) worst = std::max(worst, ratio(t));
  return worst;
}

std::vector<bool> SliceResiduals::slices_in_need() const {
  std::vector<bool> in_need(r_.size());
  for (std::size_t t = 0; t < r_.size(); ++t) in_need[t] = ratio(t) > near_share * slice_tolerance_;
  return in_need;
}

double SliceResiduals::norm_on(const std::vector<bool>& slices) const {
  if (!std::isfinite(true_residual_)) return HUGE_VAL;
  double sum = 0;
  for (std::size_t t = 0; t < r_.size(); ++t) sum = std::hypot(sum, slices[t] ? r_[t] : 0);
  return sum;
}

double SliceResiduals::harmless_norm() const {
  double least = HUGE_VAL;
  for (std::size_t t = 0; t < r_.size(); ++t) {
    if (ratio(t) > 0) least = std::min(least, yardsticks_[t]);
  }
  return slice_tolerance_ * least / 2;
}

bool SliceResiduals::exempt_rounding(const SliceResiduals& after, const std::vector<bool>& taken,
                                     double aim) {
  const std::size_t slices = r_.size();
  bool any = false;
  for (std::size_t t = 0; t < slices; ++t) {
    if (!taken[t] || after.r_[t] < std::max(r_[t] / 10, 10 * aim)) continue;
    double largest = 0;
    for (std::size_t d = 0; d <= 2 * reach; ++d) {
      largest = std::max(largest, yardsticks_[(t + d + reach * (slices - 1)) % slices]);
    }
    if (std::max(r_[t], after.r_[t]) <= slice_tolerance_ * largest) any = exempt_[t] = true;
  }
  return any;
}

void SliceResiduals::move_on_to(const SliceResiduals& after) {
  r_ = after.r_;
  yardsticks_ = after.yardsticks_;
  true_residual_ = after.true_residual_;
}

}  // namespace plaqos::detail
