// Each iteration takes a direction z, the preconditioned residual, makes its image w = A z
// orthogonal to the earlier images, and removes that from the residual. A cycle ends with a
// reliable update: only then are the directions added to y, in double precision.

#include <cmath>
#include <plaqos/core/detail/precision.hpp>

#include "krylov_updates.hpp"
#include "standings.hpp"

namespace plaqos::detail {
namespace {

/// A cycle that takes a smaller share off the squared residual would only repeat itself.
constexpr double least_gain = 1e-5;

/// How far a squared norm can fall by cancellation and still be more than rounding errors.
constexpr double deepest_fall(Precision p) {
  return p == Precision::float64 ? 1e-26 : p == Precision::float32 ? 1e-10 : 1e-6;
}

class Gcr {
 public:
  Gcr(const KrylovSystem& system, const KrylovGoal& goal)
      : system_(system),
        c_(system.c),
        patience_(goal.patience),
        deepest_fall_(deepest_fall(goal.precision)),
        standings_(system, goal, deepest_fall_),
        true_r_("GCR true residual", c_, Precision::float64),
        r_("GCR residual", c_, arithmetic_precision(goal.precision)),
        in_cycle_(c_.sources) {
    const Coefficients zeros(c_.sources);
    for (int k = 0; k < goal.cycle_length; ++k) {
      steps_.push_back({FieldStorage("GCR direction", c_, goal.precision),
                        FieldStorage("GCR image", c_, goal.precision), std::vector(k, zeros),
                        std::vector<double>(c_.sources), zeros});
    }
  }

  KrylovResult run() {
    set_zero(system_.y);
    assign(r_.span, c_);
    const Region region("plaqos::iterate_gcr");
    while (standings_.any_active()) {
      std::vector<double> before(c_.sources);
      for (int s = 0; s < c_.sources; ++s) {
        in_cycle_[s] = standings_.is_active(s);
        before[s] = standings_.residual(s);
      }
      std::size_t length = 0;
      while (length < steps_.size() && std::count(in_cycle_.begin(), in_cycle_.end(), true) > 0) {
        iterate(length++);
        if (standings_.report_progress() == Progress::stop) break;
      }
      add_directions(length);
      reliable_update(before);
    }
    return standings_.result();
  }

 private:
  struct Step {
    FieldStorage z, w;
    std::vector<Coefficients> removed;  ///< A z = w + the sum over earlier j of removed[j] w_j
    std::vector<double> w_norm2;
    Coefficients length;  ///< of the step along w
  };

  void iterate(std::size_t k) {
    Step& step = steps_[k];
    const FieldSpan& w = step.w.span;
    if (system_.preconditioner == nullptr) {
      assign(step.z.span, r_.span);
    } else {
      assign(w, r_.span);
      system_.preconditioner->apply(step.z.span, w, Dagger::no);
    }
    system_.a.apply(w, step.z.span, Dagger::no);

    // Modified Gram-Schmidt. Each pass also finds the next overlap, and the last one that with r.
    const auto next = [&](std::size_t j) { return j < k ? steps_[j].w.span : r_.span; };
    const std::vector<Overlap> whole = overlap(next(0), w);
    std::vector<Overlap> sums = whole;
    for (std::size_t j = 0; j < k; ++j) {
      for (int s = 0; s < c_.sources; ++s) {
        step.removed[j][s] = quotient(s, sums[s].dot, steps_[j].w_norm2[s]);
      }
      sums = subtract_and_overlap(next(j + 1), w, step.removed[j], steps_[j].w.span);
    }

    for (int s = 0; s < c_.sources; ++s) {
      step.w_norm2[s] = sums[s].y_norm2;
      const bool is_new = step.w_norm2[s] > deepest_fall_ * whole[s].y_norm2;
      step.length[s] = is_new ? quotient(s, std::conj(sums[s].dot), step.w_norm2[s]) : 0;
    }

    sums = subtract_and_overlap(w, r_.span, step.length, w);
    for (int s = 0; s < c_.sources; ++s) {
      // A source whose update is due waits for the others, rather than cut their cycle short.
      if (in_cycle_[s]) {
        in_cycle_[s] = !standings_.record_iteration(s, sums[s].y_norm2) && step.length[s] != 0.0;
      }
    }
  }

  std::complex<double> quotient(int s, std::complex<double> dot, double norm2) const {
    return in_cycle_[s] && is_usable(dot / norm2) ? dot / norm2 : 0;
  }

  /// Turns the steps along the images into steps along the directions, by back substitution.
  void add_directions(std::size_t length) {
    while (length-- > 0) {
      const Step& step = steps_[length];
      for (std::size_t j = 0; j < length; ++j) {
        for (int s = 0; s < c_.sources; ++s)
          steps_[j].length[s] -= step.removed[j][s] * step.length[s];
      }
      assign(system_.y, 1, system_.y, step.length, step.z.span);
    }
  }

  void reliable_update(const std::vector<double>& before) {
    const std::vector<double> after = compute_residual(true_r_.span, system_);
    assign(r_.span, true_r_.span);
    for (int s = 0; s < c_.sources; ++s) {
      if (!standings_.is_active(s)) continue;
      standings_.record_update(s, after[s]);
      standings_.stop_if_hopeless(s, patience_);
      if (standings_.is_active(s) && after[s] > (1 - least_gain) * before[s]) {
        standings_.stop(s, StopReason::stagnated);
      }
    }
  }

  const KrylovSystem system_;
  const FieldSpan c_;
  const int patience_;
  const double deepest_fall_;
  Standings standings_;
  const FieldStorage true_r_, r_;
  std::vector<Step> steps_;
  std::vector<bool> in_cycle_;
};

}  // namespace

KrylovResult flexible_gcr(const KrylovSystem& system, const KrylovGoal& goal) {
  return Gcr(system, goal).run();
}

}  // namespace plaqos::detail
