#include "saved_options.hpp"

#include <climits>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/require.hpp>

namespace plaqos::detail {
namespace {

constexpr std::size_t common_numbers = 4, step_numbers = 8;

bool do_blocks_fit(Coordinates extents, const MultigridOptions& options) {
  for (const Coarsening& step : options.coarsenings) {
    for (int mu = 0; mu < 4; ++mu) {
      if (step.block[mu] <= 0 || extents[mu] % step.block[mu] != 0) return false;
      extents[mu] /= step.block[mu];
    }
  }
  return true;
}

}  // namespace

std::vector<double> as_numbers(const MultigridOptions& options) {
  std::vector<double> numbers{1.0 * options.setup_iterations.value(),
                              options.coarsest_mu_factor.value(),
                              options.coarse_form == CoarseForm::preconditioned ? 1.0 : 0.0,
                              options.link_precision == Precision::fixed16 ? 16.0 : 32.0};
  for (const Coarsening& step : options.coarsenings) {
    numbers.insert(numbers.end(), step.block.begin(), step.block.end());
    numbers.insert(numbers.end(), {1.0 * step.test_vectors, 1.0 * step.smoothing_steps,
                                   step.tolerance, 1.0 * step.max_iterations});
  }
  return numbers;
}

MultigridOptions saved_options(const LatticeState& lattice, const std::vector<double>& numbers) {
  require(numbers.size() > common_numbers &&
              (numbers.size() - common_numbers) % step_numbers == 0 &&
              std::ranges::all_of(numbers, [](double x) { return x >= 0 && x <= INT_MAX; }),
          "its multigrid options are not whole");
  const auto whole = [&](std::size_t k) { return static_cast<int>(numbers[k]); };
  MultigridOptions options{
      .setup_iterations = whole(0),
      .coarsest_mu_factor = numbers[1],
      .coarse_form = whole(2) == 1 ? CoarseForm::preconditioned : CoarseForm::plain,
      .link_precision = whole(3) == 16 ? Precision::fixed16 : Precision::float32};
  for (std::size_t k = common_numbers; k < numbers.size(); k += step_numbers) {
    options.coarsenings.push_back({{whole(k), whole(k + 1), whole(k + 2), whole(k + 3)},
                                   whole(k + 4),
                                   whole(k + 5),
                                   numbers[k + 6],
                                   whole(k + 7)});
  }
  if (do_blocks_fit(lattice.geometry.extent, options)) {
    options.levels = static_cast<int>(options.coarsenings.size()) + 1;
  } else {
    options.coarsenings = {{.test_vectors = options.coarsenings[0].test_vectors}};
  }
  return options;
}

}  // namespace plaqos::detail
