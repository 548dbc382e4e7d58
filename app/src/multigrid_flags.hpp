#pragma once

#include "command.hpp"

namespace plaqos::app {

/// The flags that override the defaults of multigrid.
class MultigridFlags {
 public:
  std::vector<Argument> arguments();

  std::optional<std::string> first_given() const;

  /// Absent for any other solver, with which a flag of these is an error.
  std::optional<MultigridOptions> options(Solver solver) const;

  /// The settings in use, as the flags would give them.
  void record(Report& report, const MultigridOptions& filled_in) const;

 private:
  std::optional<int> levels_, setup_iterations_;
  std::vector<int> blocks_, vectors_, smoothing_, iterations_;
  std::vector<double> tolerances_;
  std::optional<double> mu_factor_;
  std::optional<std::string> form_, precision_;
};

}  // namespace plaqos::app
