#include "deflation_costs.hpp"

#include <cmath>
#include <numbers>

#include "lanczos.hpp"
#include "lowest_modes.hpp"

namespace plaqos::detail {
namespace {

// For each pair of vectors: X† Y and Y += X A together, for a full batch and for one source, and a
// rotation.
constexpr double wide_projection = 0.012, narrow_projection = 0.11, rotation = 0.005;
/// The dense problem takes this many times its size cubed, over the vectors' length on a rank.
constexpr double dense = 6;
constexpr double projections_per_solve = 2;

/// Few and far apart, so that a little more or less free memory seldom changes the choice.
constexpr std::array counts{12, 24, 48, 96, 144, 192, 288, 384, 576, 768, 1152, 1536, 2304};

}  // namespace

DeflationCosts::DeflationCosts(const DiracOperator& dirac)
    : problem_(dirac, ModeForm::even_odd), density_(problem_) {
  constexpr int most_steps = 200;
  density_.resolve(counts[3], most_steps);
}

double DeflationCosts::iterations_above(double least, double shift, double tolerance) const {
  return std::log(2 / std::min(tolerance, 1.0)) / 2 *
         std::sqrt((density_.top() + shift) / (least + shift));
}

// CG finds low modes by itself once its polynomial has a root for each.
double DeflationCosts::plain_iterations(double shift, double tolerance) const {
  double fewest = iterations_above(density_.bottom(), shift, tolerance);
  for (const int modes : counts) {
    const double edge = density_.value_at(modes);
    const double to_find = std::numbers::pi / 2 * modes * std::sqrt(density_.top() / edge);
    fewest = std::min(fewest, to_find + iterations_above(edge, shift, tolerance));
  }
  return fewest;
}

double DeflationCosts::deflated_cost(const Workload& work, int modes) const {
  const double projection = modes * std::max(wide_projection, narrow_projection / work.batch);
  double cost = 0;
  for (const double shift : work.shifts) {
    cost += iterations_above(density_.value_at(modes), shift, work.tolerance) *
                iteration_cost(work.batch) +
            projections_per_solve * projection;
  }
  return cost * work.sources;
}

double DeflationCosts::set_up_cost(int modes) const {
  const double size = lanczos_capacity(modes);
  const double length = problem_.bytes(Precision::float32) / sizeof(std::complex<float>);
  const int degree = Filter(density_, modes, Filter::usual_passed(modes)).degree();
  // A filter that had to be blunter than the modes ask for is made up for by more vectors.
  const double sharpest = 1.7 * std::sqrt(density_.top() / density_.value_at(size));
  const bool restarts = !Filter::spares_restarts(modes);
  const double vectors = restarts ? 2.3 * modes + 120 : size;
  return vectors * (std::max(1.0 * degree, 0.7 * sharpest) + 0.7 * size * wide_projection) +
         (restarts ? 3 : 1) * size * size * (rotation + dense * size / length);
}

DeflationPlan DeflationCosts::plan(const Workload& work, double bytes) const {
  const int most = most_modes(problem_, Precision::float32, bytes);
  DeflationPlan best;
  for (const int modes : counts) {
    if (modes > most) break;
    const double cost = set_up_cost(modes) + deflated_cost(work, modes);
    if (best.modes == 0 || cost < best.cost) best = {modes, cost};
  }
  return best;
}

double shift_of(const DiracOperator& dirac) {
  const StaggeredDirac* staggered = as_staggered(dirac.implementation());
  return staggered != nullptr ? 4 * staggered->mass() * staggered->mass() : 0;
}

}  // namespace plaqos::detail
