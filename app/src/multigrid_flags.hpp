#pragma once

#include "command.hpp"

namespace plaqos::app {

/// The flags that override the defaults of multigrid.
class MultigridFlags {
 public:
  std::vector<Argument> arguments();

  /// Absent for any other solver, with which a flag of these is an error.
  std::optional<MultigridOptions> options(Solver solver) const;

 private:
  std::optional<int> levels_, setup_iterations_;
  std::vector<int> blocks_, vectors_, smoothing_, iterations_;
  std::vector<double> tolerances_;
  std::optional<double> mu_factor_;
  std::optional<std::string> form_, precision_;
};

/// The levels, blocks and test vectors in use, as the flags would give them.
Report multigrid_choices(const MultigridOptions& options);

}  // namespace plaqos::app
