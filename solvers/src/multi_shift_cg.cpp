// The residual of each shifted system is zeta times that of the lightest, so one application of the
// operator serves them all. zeta falls faster for a heavier shift, which therefore leaves first.
//
// A reliable update would break that proportion, so there is none. An error in the operator spoils
// the solutions in proportion to the residual at the time, and 16 bits wait until that is small.

#include "multi_shift_cg.hpp"

#include <cmath>
#include <plaqos/fields/detail/blas.hpp>

#include "cg_updates.hpp"

namespace plaqos::detail {
namespace {

/// About the rounding error of single precision over that of 16 bits.
const double residual_for_16_bits = getenv("SW") ? atof(getenv("SW")) : 3e-3;

class MultiShiftCg {
 public:
  MultiShiftCg(LinearOperator& a, const FieldSpan& y, const FieldSpan& c,
               std::span<const double> shifts, const ShiftedGoal& goal)
      : a_(a),
        y_(y),
        shifts_(shifts),
        goal_(goal),
        r_("multi-shift residual", c, y.precision),
        p_("multi-shift directions", y, y.precision),
        ap_("multi-shift product", c, y.precision),
        steps_(shifts.size(), {0, 0, 1}),
        zeta_ratio_(shifts.size(), 1),
        initial_(norm2(c)[0]),
        residual_(initial_) {
    assign(r_.span, c);
    for (int k = 0; k < y.sources; ++k) assign(p_.span.slice(k, 1), c);
    if (goal.precision == Precision::fixed16) {
      rough_p_.emplace("multi-shift direction in 16 bits", c, goal.precision);
      rough_ap_.emplace("multi-shift product in 16 bits", c, goal.precision);
    }
  }

  std::vector<int> run() {
    std::vector<int> iterations(shifts_.size());
    for (int done = 0; done < goal_.max_iterations; ++done) {
      while (!steps_.empty() && steps_.back().zeta * relative_residual() <= goal_.residual) {
        steps_.pop_back();
      }
      if (steps_.empty() || !iterate()) break;
      std::fill_n(iterations.begin(), steps_.size(), done + 1);
    }
    return iterations;
  }

 private:
  double relative_residual() const { return std::sqrt(residual_ / initial_); }

  /// False if the method broke down.
  bool iterate() {
    FieldSpan p = p_.span.slice(0, 1);
    FieldSpan ap = ap_.span;
    if (rough_p_ && relative_residual() < residual_for_16_bits) {
      assign(rough_p_->span, p);
      p = rough_p_->span;
      ap = rough_ap_->span;
    }
    a_.apply(ap, p, Dagger::no);
    const double alpha = residual_ / dot(p, ap)[0].real();
    if (!(alpha > 0 && alpha < 1e30)) return false;
    const double residual = update_residual(r_.span, for_all_sources(alpha), ap).norm2[0];
    const double beta = residual / residual_;
    residual_ = residual;

    // The three-term recurrence of the residual polynomial, evaluated at minus the shift.
    const double memory = steps_[0].beta > 0 ? alpha * steps_[0].beta / steps_[0].alpha : 0;
    for (std::size_t k = 0; k < steps_.size(); ++k) {
      double& ratio = zeta_ratio_[k];
      ratio = 1 / (1 + shifts_[k] * alpha + memory * (1 - ratio));
      steps_[k] = {alpha * ratio, beta * ratio * ratio, steps_[k].zeta * ratio};
    }
    update_shifted(y_, p_.span, r_.span, steps_);
    return true;
  }

  LinearOperator& a_;
  const FieldSpan y_;
  const std::span<const double> shifts_;
  const ShiftedGoal goal_;
  const FieldStorage r_, p_, ap_;
  std::optional<FieldStorage> rough_p_, rough_ap_;
  std::vector<ShiftedStep> steps_;  ///< the last one of each shift that is still active
  std::vector<double> zeta_ratio_;
  double initial_, residual_;  ///< squared
};

}  // namespace

std::vector<int> multi_shift_cg(LinearOperator& a, const FieldSpan& y, const FieldSpan& c,
                                std::span<const double> shifts, const ShiftedGoal& goal) {
  return MultiShiftCg(a, y, c, shifts, goal).run();
}

}  // namespace plaqos::detail
