#include "spectral_density.hpp"

#include <cmath>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/blas.hpp>

namespace plaqos::detail {
namespace {

constexpr int steps_for_ends = 48;
constexpr int nodes_to_resolve = 6;
/// Relative to the largest eigenvalue, in single precision.
constexpr double rounding = 1e-6;

}  // namespace

SpectralDensity::SpectralDensity(ModeProblem& problem)
    : problem_(problem),
      fields_(problem.lattice(), problem.shape(3, Precision::float32)),
      now_(fields_.span().slice(0, 1)),
      before_(fields_.span().slice(1, 1)),
      image_(fields_.span().slice(2, 1)) {
  problem.draw(now_);
  assign(now_, 1 / std::sqrt(norm2(now_)[0]), now_);
  take_steps(steps_for_ends);
  require(rule_.nodes.front() >= -100 * rounding * top(), "the operator is not positive: it has ",
          "an eigenvalue near ", rule_.nodes.front());
}

void SpectralDensity::take_steps(int total) {
  while (std::ssize(diagonal_) < total && !is_exact_) {
    problem_.a().apply(image_, now_, Dagger::no);
    const double alpha = dot(now_, image_)[0].real();
    require(std::isfinite(alpha), "the eigensolver met a NaN or an infinity from the operator");
    assign(before_, 1, image_, beside_.empty() ? 0 : -beside_.back(), before_);
    assign(before_, 1, before_, -alpha, now_);
    diagonal_.push_back(alpha);
    beside_.push_back(std::sqrt(norm2(before_)[0]));
    is_exact_ = !(beside_.back() > 10 * rounding * std::abs(diagonal_.front()));
    if (!is_exact_) assign(before_, 1 / beside_.back(), before_);
    std::swap(now_, before_);
  }
  count_eigenvalues();
}

// Rounding makes Lanczos find converged nodes again. A copy has no weight until it has arrived, and
// then shares the original's.
void SpectralDensity::count_eigenvalues() {
  rule_ = quadrature(problem_.lattice().state().comm, diagonal_, beside_);
  stairs_.clear();
  for (std::size_t k = 0; k < rule_.nodes.size(); ++k) {
    const Stair stair{std::max(rule_.nodes[k], 0.0),
                      rule_.weights[k] * static_cast<double>(problem_.dimension())};
    if (!stairs_.empty() && stair.value <= stairs_.back().value + rounding * top()) {
      stairs_.back().weight += stair.weight;
    } else if (stair.weight > 0.01) {
      stairs_.push_back(stair);
    }
  }
}

void SpectralDensity::resolve(double count, int most_steps) {
  const auto is_resolved = [&] {
    return std::ssize(stairs_) > nodes_to_resolve &&
           stairs_[nodes_to_resolve - 1].value <= value_at(count);
  };
  while (!is_exact_ && !is_resolved() && std::ssize(diagonal_) < most_steps) {
    take_steps(std::min(most_steps, static_cast<int>(diagonal_.size()) * 5 / 4));
  }
}

double SpectralDensity::top() const {
  return rule_.nodes.back() + 0.02 * (rule_.nodes.back() - rule_.nodes.front());
}

double SpectralDensity::bottom() const {
  const double first = stairs_.front().value;
  return stairs_.size() > 1 ? std::max(0.0, 2 * first - stairs_[1].value) : first;
}

// Half a node's weight lies below it. Near 0, a Dirac operator's count grows as the square root.
double SpectralDensity::value_at(double count) const {
  double root = std::sqrt(bottom()), at_root = 0, passed = 0;
  for (const Stair& stair : stairs_) {
    const double at_node = passed + stair.weight / 2;
    if (count <= at_node) {
      return std::pow(
          std::lerp(root, std::sqrt(stair.value), (count - at_root) / (at_node - at_root)), 2);
    }
    root = std::sqrt(stair.value);
    at_root = at_node;
    passed += stair.weight;
  }
  return top();
}

double SpectralDensity::value_past(double count) const {
  double passed = 0;
  for (std::size_t k = 0; k + 1 < stairs_.size(); ++k) {
    passed += stairs_[k].weight;
    if (passed >= count) return (stairs_[k].value + stairs_[k + 1].value) / 2;
  }
  return top();
}

}  // namespace plaqos::detail
