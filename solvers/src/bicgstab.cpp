// BiCGStab with reliable updates, as in cg.cpp. It breaks down when the residual, or the image of
// the search direction, has no overlap with the fixed *shadow* vector. A source that meets this
// restarts, with its present residual as the shadow.

#include <cmath>
#include <plaqos/core/detail/precision.hpp>

#include "krylov_updates.hpp"
#include "standings.hpp"

namespace plaqos::detail {
namespace {

/// A source may go this many iterations without halving its residual, and as many again as it had
/// needed until then.
constexpr int patience = 150;

double cosine(const Overlap& sums, int s) {
  return std::abs(sums.dot[s]) / std::sqrt(sums.x_norm2[s]) / std::sqrt(sums.y_norm2[s]);
}

bool is_lost_in_rounding(const Overlap& sums, int s) { return !(cosine(sums, s) > 1e-14); }

/// The omega that minimises |r - omega t|, from overlap(t, r). A small one would spoil the next
/// coefficients, so it is enlarged as Sleijpen and van der Vorst advise.
std::complex<double> step_along(const Overlap& sums, int s) {
  constexpr double least_cosine = 0.7;
  const double size =
      std::max(cosine(sums, s), least_cosine) * std::sqrt(sums.y_norm2[s] / sums.x_norm2[s]);
  return size * std::polar(1.0, std::arg(sums.dot[s]));
}

class BiCgStab {
 public:
  BiCgStab(LinearOperator& a, const FieldSpan& y, const FieldSpan& c, const KrylovGoal& goal)
      : a_(a),
        y_(y),
        c_(c),
        standings_(goal, c),
        true_r_("BiCGStab true residual", c, Precision::float64),
        step_("BiCGStab step", c, arithmetic_precision(goal.precision)),
        r_("BiCGStab residual", c, goal.precision),
        shadow_("BiCGStab shadow", c, goal.precision),
        p_("BiCGStab direction", c, goal.precision),
        ap_("BiCGStab image of the direction", c, goal.precision),
        ar_("BiCGStab image of the residual", c, goal.precision) {
    reserve_for(a, c, goal.precision);
  }

  KrylovResult run() {
    set_zero(y_);
    for (const FieldSpan& field : {r_.span, shadow_.span, p_.span}) assign(field, c_);
    for (int s = 0; s < c_.sources; ++s) rho_[s] = mark_[s] = standings_.residual(s);
    const Region region("plaqos::iterate_bicgstab");
    while (standings_.any_active()) {
      iterate();
      if (standings_.report_progress() == Progress::stop) reliable_update();
    }
    return standings_.result();
  }

 private:
  void iterate() {
    restart_.fill(false);
    const Coefficients alpha = step_along_direction();
    a_.apply(ar_.span, r_.span, Dagger::no);
    const Overlap image = overlap(ar_.span, r_.span);
    Coefficients omega{};
    for (int s = 0; s < c_.sources; ++s) {
      if (standings_.is_active(s) && is_usable(step_along(image, s)))
        omega[s] = step_along(image, s);
    }
    add_two(step_.span, step_.span, alpha, p_.span, omega, r_.span);
    Overlap shadowed = subtract_and_overlap(shadow_.span, r_.span, omega, ar_.span);

    bool needs_update = false;
    for (int s = 0; s < c_.sources; ++s) {
      if (!standings_.is_active(s)) continue;
      const bool is_due = standings_.record_iteration(s, shadowed.y_norm2[s]);
      const bool has_given_up = give_up_if_hopeless(s, omega[s]);
      needs_update = needs_update || is_due || has_given_up;
    }
    if (needs_update) shadowed = reliable_update();
    turn_direction(shadowed, alpha, omega);
  }

  /// r -= alpha A p; returns alpha.
  Coefficients step_along_direction() {
    a_.apply(ap_.span, p_.span, Dagger::no);
    const Overlap shadowed = overlap(shadow_.span, ap_.span);
    Coefficients alpha{}, minus_alpha{};
    for (int s = 0; s < c_.sources; ++s) {
      if (!standings_.is_active(s)) continue;
      restart_[s] = is_lost_in_rounding(shadowed, s) || !is_usable(rho_[s] / shadowed.dot[s]);
      if (!restart_[s]) alpha[s] = rho_[s] / shadowed.dot[s];
      minus_alpha[s] = -alpha[s];
    }
    assign(r_.span, coefficients(1), r_.span, minus_alpha, ap_.span);
    return alpha;
  }

  bool give_up_if_hopeless(int s, std::complex<double> omega) {
    const int iterations = standings_.result().iterations[s];
    if (standings_.residual(s) < mark_[s] / 4) {
      mark_[s] = standings_.residual(s);
      marked_at_[s] = iterations;
    } else if (omega == 0.0) {
      standings_.stop(s, StopReason::breakdown);  // A maps the residual to nothing
    } else if (iterations > 2 * marked_at_[s] + patience) {
      standings_.stop(s, StopReason::stagnated);
    }
    return !standings_.is_active(s);
  }

  Overlap reliable_update() {
    assign(y_, coefficients(1), y_, coefficients(1), step_.span);
    set_zero(step_.span);
    const PerSource<double> true_residual = compute_residual(a_, true_r_.span, y_, c_);
    assign(r_.span, true_r_.span);
    for (int s = 0; s < c_.sources; ++s) {
      if (standings_.is_active(s) && standings_.record_update(s, true_residual[s])) {
        restart_[s] = true;
      }
    }
    return overlap(shadow_.span, r_.span);
  }

  /// p = r + beta (p - omega A p), or p = r after a restart.
  void turn_direction(const Overlap& shadowed, const Coefficients& alpha,
                      const Coefficients& omega) {
    Coefficients keep_p{}, keep_ap{};
    for (int s = 0; s < c_.sources; ++s) {
      if (!standings_.is_active(s)) continue;
      const std::complex<double> beta = shadowed.dot[s] / rho_[s] * (alpha[s] / omega[s]);
      if (restart_[s] || is_lost_in_rounding(shadowed, s) || !is_usable(beta)) {
        assign(shadow_.span.slice(s, 1), r_.span.slice(s, 1));
        rho_[s] = shadowed.y_norm2[s];
      } else {
        keep_p[s] = beta;
        keep_ap[s] = -beta * omega[s];
        rho_[s] = shadowed.dot[s];
      }
    }
    add_two(p_.span, r_.span, keep_p, p_.span, keep_ap, ap_.span);
  }

  LinearOperator& a_;
  const FieldSpan y_, c_;
  Standings standings_;
  const FieldStorage true_r_, step_, r_, shadow_, p_, ap_, ar_;
  Coefficients rho_{};  ///< shadow† r
  PerSource<bool> restart_{};
  PerSource<double> mark_{};  ///< the squared residual when it was last halved
  PerSource<int> marked_at_{};
};

}  // namespace

KrylovResult bicgstab(LinearOperator& a, const FieldSpan& y, const FieldSpan& c,
                      const KrylovGoal& goal) {
  return BiCgStab(a, y, c, goal).run();
}

}  // namespace plaqos::detail
