// Block Lanczos on F = -filter(A), with thick restarts (Wu and Simon, 2000). When the basis is
// full, it is rotated to the Ritz vectors and the better of those stay.
//
// A block finds no more copies of an eigenvalue than it has vectors. So where that many values
// agree, the modes found are locked, and new noise looks for others beside them.

#include "lanczos.hpp"

#include <climits>
#include <cmath>
#include <numeric>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/fields/detail/blas.hpp>

namespace plaqos::detail {
namespace {

constexpr int width = batch_sources;

/// Tells when restarts no longer gain anything.
class Patience {
 public:
  void hear(double residual, std::span<const double> ritz_values) {
    const auto count = static_cast<double>(ritz_values.size());
    const double ritz_sum = std::reduce(ritz_values.begin(), ritz_values.end());
    ++restarts_;
    const bool has_new_mode = ritz_sum < ritz_sum_ - 1e-3 * std::abs(ritz_sum) / count;
    if (!has_new_mode && !(residual < 0.9 * residual_)) return;
    gained_at_ = restarts_;
    residual_ = residual;
    ritz_sum_ = std::min(ritz_sum, ritz_sum_);
  }

  bool is_spent(bool is_near_rounding) const {
    return restarts_ - gained_at_ > (is_near_rounding ? 3 : 20 + gained_at_);
  }

 private:
  int restarts_ = 0, gained_at_ = 0;
  double residual_ = HUGE_VAL, ritz_sum_ = HUGE_VAL;
};

class Lanczos {
 public:
  Lanczos(ModeProblem& problem, const Filter& filter, Basis& basis, double tolerance)
      : problem_(problem), filter_(filter), basis_(basis), tolerance_(tolerance) {}

  std::vector<Pair> run(int count) {
    start(0);
    std::vector<Pair> pairs = converge(count);
    while (are_converged(pairs) && add_missing_copies(pairs)) continue;
    return pairs;
  }

 private:
  int room() const { return basis_.capacity() - width - locked_; }

  bool are_converged(const std::vector<Pair>& pairs) const {
    return std::ranges::max(pairs, {}, &Pair::residual).residual <= tolerance_;
  }

  /// From noise that is orthogonal to the first `locked` vectors.
  void start(int locked) {
    locked_ = locked;
    ritz_values_.clear();
    problem_.draw(basis_.block());
    basis_.orthonormalise(basis_.block(), locked, locked);
    basis_.store(locked, basis_.block());
  }

  /// Adds blocks until the basis is full or `most_steps` are taken, and restarts with a view to
  /// `wanted` pairs. Returns the steps.
  int cycle(int wanted, int most_steps = INT_MAX) {
    const int old = static_cast<int>(ritz_values_.size());
    const int steps = std::min(most_steps, (room() - old) / width);
    const std::size_t size = old + steps * width;
    Coefficients projected(size * size);
    for (int k = 0; k < old; ++k) projected[k * size + k] = ritz_values_[k];

    const FieldSpan x = basis_.block();
    basis_.load(x, locked_ + old);
    for (int first = old; first < old + steps * width; first += width) {
      filter_.apply(problem_, x, basis_.spare());
      const int end = first + width;
      const Coefficients overlaps =
          basis_.orthonormalise(x, locked_ + (first == old ? 0 : first - width), locked_ + end);
      for (int k = 0; k < end * width; ++k) {
        projected[k / width * size + first + k % width] = -overlaps[locked_ * width + k];
      }
      basis_.store(locked_ + end, x);
    }

    const Eigensystem ritz =
        eigensystem(x.lattice->comm, std::move(projected), static_cast<int>(size));
    const int spare_steps = std::max((room() - wanted) / (2 * width), 2);
    const int kept = std::min(static_cast<int>(size), room() - spare_steps * width);
    basis_.rotate(locked_, ritz, kept);
    basis_.store(locked_ + kept, x);
    ritz_values_.assign(ritz.values.begin(), ritz.values.begin() + kept);
    return steps;
  }

  /// Restarts until the first `wanted` pairs after the locked ones meet the tolerance, or cannot.
  std::vector<Pair> converge(int wanted) {
    const double rounding = basis_.precision() == Precision::float64 ? 1e-14 : 1e-5;
    for (Patience patience;;) {
      cycle(wanted);
      // The last pairs are the last to converge, and so spare measuring the rest.
      const int last = std::min(wanted, width);
      std::vector<Pair> pairs = basis_.measure(locked_ + wanted - last, last);
      if (are_converged(pairs)) pairs = basis_.measure(locked_, wanted);
      if (are_converged(pairs)) return pairs;

      const double worst = std::ranges::max(pairs, {}, &Pair::residual).residual;
      patience.hear(worst, std::span(ritz_values_).first(wanted));
      if (patience.is_spent(worst < rounding * filter_.top()))
        return basis_.measure(locked_, wanted);
    }
  }

  /// The highest eigenvalue below `edge` of which more copies may exist.
  std::optional<double> crowded_value(std::vector<Pair> pairs, double edge) const {
    std::ranges::sort(pairs, {}, &Pair::value);
    for (int k = static_cast<int>(pairs.size()) - 1; k >= width - 1; --k) {
      const double value = pairs[k].value;
      if (value < edge && value - pairs[k - width + 1].value <= 2 * tolerance_) return value;
    }
    return std::nullopt;
  }

  /// After so many, Chebyshev's bound has a Ritz value below `edge` if `value` has another copy.
  int steps_to_uncover(double value, double edge) const {
    constexpr double most_steps = 500;
    const double gap = (filter_(value) - filter_(edge)) / (filter_(edge) - filter_.least());
    const double gain =
        2 * std::sqrt(static_cast<double>(problem_.dimension()) / std::min(gap, 1.0));
    const double steps = 2 + std::log(gain) / std::acosh(1 + 2 * gap);
    return static_cast<int>(steps < most_steps ? steps : most_steps);
  }

  /// Puts lower modes in the place of the highest. False if there are none.
  bool add_missing_copies(std::vector<Pair>& pairs) {
    const auto highest = [&] { return std::ranges::max_element(pairs, {}, &Pair::value); };
    const double edge = std::min(highest()->value - tolerance_, filter_.cut());
    const std::optional<double> crowded = crowded_value(pairs, edge);
    if (!crowded) return false;

    start(static_cast<int>(pairs.size()));
    const auto below_edge = [&] {
      return static_cast<int>(std::ranges::lower_bound(ritz_values_, -filter_(edge)) -
                              ritz_values_.begin());
    };
    for (int left = steps_to_uncover(*crowded, edge); left > 0 && below_edge() == 0;) {
      left -= cycle(width, left);
    }
    if (below_edge() == 0) return false;

    const std::vector<Pair> found = converge(std::min(below_edge(), room() / 2));
    const FieldSpan moved = basis_.block().slice(0, 1);
    bool has_added = false;
    for (int k = 0; k < std::ssize(found); ++k) {
      const auto place = highest();
      if (found[k].value >= place->value - tolerance_ / 2) continue;
      basis_.load(moved, locked_ + k);
      basis_.store(static_cast<int>(place - pairs.begin()), moved);
      *place = found[k];
      has_added = true;
    }
    return has_added;
  }

  ModeProblem& problem_;
  const Filter& filter_;
  Basis& basis_;
  const double tolerance_;
  /// The basis holds the locked vectors, those of the Ritz values, and the block that comes next.
  int locked_ = 0;
  std::vector<double> ritz_values_;
};

}  // namespace

std::vector<Pair> lanczos(ModeProblem& problem, const Filter& filter, Basis& basis, int count,
                          double tolerance) {
  return Lanczos(problem, filter, basis, tolerance).run(count);
}

std::vector<Pair> diagonalise(ModeProblem& problem, Basis& basis, int count) {
  const int size = static_cast<int>(problem.dimension());
  Coefficients projected(std::size_t{1} * size * size);
  for_each_batch(size, [&](int first, int columns) {
    const FieldSpan x = basis.block().slice(0, columns), image = basis.spare().slice(0, columns);
    problem.draw(x);
    basis.orthonormalise(x, first, first);
    basis.store(first, x);
    problem.a().apply(image, x, Dagger::no);
    const Coefficients overlaps = basis.project_out(image, 0, first + columns);
    for (std::size_t k = 0; k < overlaps.size(); ++k) {
      projected[k / columns * size + first + k % columns] = overlaps[k];
    }
  });
  basis.rotate(0, eigensystem(problem.lattice().state().comm, std::move(projected), size), count);
  return basis.measure(0, count);
}

}  // namespace plaqos::detail
