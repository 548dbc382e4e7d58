#pragma once

#include "command.hpp"

namespace plaqos::app {

/// The flags that choose a Dirac operator.
class Action {
 public:
  std::vector<Argument> arguments();

  /// Throws if a flag is missing, or is one that the action does not use.
  void check() const;
  DiracOperator build(const GaugeField& gauge) const;

 private:
  std::string name() const { return action_.value_or("hisq"); }

  std::optional<std::string> action_, time_bc_;
  std::optional<double> mass_, naik_epsilon_, kappa_, csw_, mu_, epsilon_;
};

}  // namespace plaqos::app
