#pragma once

#include <plaqos/fields/detail/coefficients.hpp>
#include <plaqos/operators/coarse/detail/coarse_operator.hpp>
#include <plaqos/solvers/multigrid.hpp>

namespace plaqos::detail {

/// What the set-up leaves for one level. The coarsest has only an operator.
struct Level {
  std::shared_ptr<const LevelOperator> op;
  /// Roughly what a change of mass on the finest level is multiplied by here.
  double mass_scale = 1;
  /// The coefficients of the smoother's polynomial.
  std::vector<double> smoother{};
  /// Those of the polynomial that solves the coarsest level, unless GMRES does.
  std::optional<Coefficients> roots{};
  // To the next level.
  std::shared_ptr<Transfer> transfer{};
  std::shared_ptr<const CoarseLinks> coarse_links{};
};

}  // namespace plaqos::detail
