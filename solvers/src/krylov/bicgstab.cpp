// BiCGStab with reliable updates, as in cg.cpp. It breaks down when the residual, or the image of
// the search direction, has no overlap with the fixed *shadow* vector. A source that meets this
// restarts, with its present residual as the shadow.

#include <cmath>
#include <plaqos/core/detail/precision.hpp>

#include "krylov_updates.hpp"
#include "standings.hpp"
#include "transformed.hpp"

namespace plaqos::detail {
namespace {

constexpr int patience = 150;

double cosine(const Overlap& sums) {
  return std::abs(sums.dot) / std::sqrt(sums.x_norm2) / std::sqrt(sums.y_norm2);
}

bool is_lost_in_rounding(const Overlap& sums) { return !(cosine(sums) > 1e-14); }

/// The omega that minimises |r - omega t|, from overlap(t, r). A small one would spoil the next
/// coefficients, so it is enlarged as Sleijpen and van der Vorst advise.
std::complex<double> step_along(const Overlap& sums) {
  constexpr double least_cosine = 0.7;
  const double size = std::max(cosine(sums), least_cosine) * std::sqrt(sums.y_norm2 / sums.x_norm2);
  return size * std::polar(1.0, std::arg(sums.dot));
}

class BiCgStab {
 public:
  BiCgStab(const KrylovSystem& system, const KrylovGoal& goal)
      : system_(system),
        c_(system.c),
        standings_(system, goal),
        true_r_("BiCGStab true residual", c_, Precision::float64),
        step_("BiCGStab step", c_, arithmetic_precision(goal.precision)),
        r_("BiCGStab residual", c_, goal.precision),
        shadow_("BiCGStab shadow", c_, goal.precision),
        p_("BiCGStab direction", c_, goal.precision),
        ap_("BiCGStab image of the direction", c_, goal.precision),
        ar_("BiCGStab image of the residual", c_, goal.precision),
        rho_(c_.sources) {}

  KrylovResult run() {
    set_zero(system_.y);
    for (const FieldSpan& field : {r_.span, shadow_.span, p_.span}) assign(field, c_);
    for (int s = 0; s < c_.sources; ++s) rho_[s] = standings_.residual(s);
    const Region region("plaqos::iterate_bicgstab");
    while (standings_.any_active()) {
      iterate();
      if (standings_.report_progress() == Progress::stop) reliable_update();
    }
    return standings_.result();
  }

 private:
  void iterate() {
    restart_.assign(c_.sources, false);
    const Coefficients alpha = step_along_direction();
    system_.a.apply(ar_.span, r_.span, Dagger::no);
    const std::vector<Overlap> image = overlap(ar_.span, r_.span);
    Coefficients omega(c_.sources);
    for (int s = 0; s < c_.sources; ++s) {
      if (standings_.is_active(s) && is_usable(step_along(image[s])))
        omega[s] = step_along(image[s]);
    }
    add_two(step_.span, step_.span, alpha, p_.span, omega, r_.span);
    std::vector<Overlap> shadowed = subtract_and_overlap(shadow_.span, r_.span, omega, ar_.span);

    bool needs_update = false;
    for (int s = 0; s < c_.sources; ++s) {
      if (!standings_.is_active(s)) continue;
      const bool is_due = standings_.record_iteration(s, shadowed[s].y_norm2);
      // Without an update due, an omega of 0 means that A maps the residual to nothing.
      if (omega[s] == 0.0 && !is_due) standings_.stop(s, StopReason::breakdown);
      standings_.stop_if_hopeless(s, patience);
      needs_update = needs_update || is_due || !standings_.is_active(s);
    }
    if (needs_update) shadowed = reliable_update();
    turn_direction(shadowed, alpha, omega);
  }

  /// r -= alpha A p; returns alpha.
  Coefficients step_along_direction() {
    system_.a.apply(ap_.span, p_.span, Dagger::no);
    const std::vector<Overlap> shadowed = overlap(shadow_.span, ap_.span);
    Coefficients alpha(c_.sources), minus_alpha(c_.sources);
    for (int s = 0; s < c_.sources; ++s) {
      if (!standings_.is_active(s)) continue;
      restart_[s] = is_lost_in_rounding(shadowed[s]) || !is_usable(rho_[s] / shadowed[s].dot);
      if (!restart_[s]) alpha[s] = rho_[s] / shadowed[s].dot;
      minus_alpha[s] = -alpha[s];
    }
    assign(r_.span, 1, r_.span, minus_alpha, ap_.span);
    return alpha;
  }

  std::vector<Overlap> reliable_update() {
    assign(system_.y, 1, system_.y, 1, step_.span);
    set_zero(step_.span);
    const std::vector<double> true_residual = compute_residual(true_r_.span, system_);
    assign(r_.span, true_r_.span);
    for (int s = 0; s < c_.sources; ++s) {
      if (standings_.is_active(s) && standings_.record_update(s, true_residual[s])) {
        restart_[s] = true;
      }
    }
    return overlap(shadow_.span, r_.span);
  }

  /// p = r + beta (p - omega A p), or p = r after a restart.
  void turn_direction(const std::vector<Overlap>& shadowed, const Coefficients& alpha,
                      const Coefficients& omega) {
    Coefficients keep_p(c_.sources), keep_ap(c_.sources);
    for (int s = 0; s < c_.sources; ++s) {
      if (!standings_.is_active(s)) continue;
      const std::complex<double> beta = shadowed[s].dot / rho_[s] * (alpha[s] / omega[s]);
      if (restart_[s] || is_lost_in_rounding(shadowed[s]) || !is_usable(beta)) {
        assign(shadow_.span.slice(s, 1), r_.span.slice(s, 1));
        rho_[s] = shadowed[s].y_norm2;
      } else {
        keep_p[s] = beta;
        keep_ap[s] = -beta * omega[s];
        rho_[s] = shadowed[s].dot;
      }
    }
    add_two(p_.span, r_.span, keep_p, p_.span, keep_ap, ap_.span);
  }

  const KrylovSystem system_;
  const FieldSpan c_;
  Standings standings_;
  const FieldStorage true_r_, step_, r_, shadow_, p_, ap_, ar_;
  Coefficients rho_;  ///< shadow† r
  std::vector<bool> restart_;
};

}  // namespace

KrylovResult bicgstab(const KrylovSystem& system, const KrylovGoal& goal) {
  if (system.preconditioner != nullptr) return with_linear_preconditioner(bicgstab, system, goal);
  return BiCgStab(system, goal).run();
}

}  // namespace plaqos::detail
