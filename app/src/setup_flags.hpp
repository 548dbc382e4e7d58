#pragma once

#include "multigrid_flags.hpp"

namespace plaqos::app {

/// The flags that make, load or save modes or a multigrid set-up before a solve.
class SetupFlags {
 public:
  std::vector<Argument> arguments();
  const std::optional<std::string>& input() const { return input_; }
  const std::optional<std::string>& output() const { return output_; }

  /// Throws if a flag does not go with `solver`, or with another.
  void check(Solver solver) const;

  /// `dirac` with what the flags ask for. If there is an `output`, `report.save` writes that.
  DiracOperator prepare(const DiracOperator& dirac, const SolveOptions& options,
                        const std::optional<Destination>& output, const Job& job,
                        Report& report) const;

 private:
  /// `Solver::automatic` if nothing is to be prepared here.
  Solver kind(Solver solver, const Lattice& lattice) const;

  MultigridFlags multigrid_;
  std::optional<int> modes_;
  std::optional<std::string> input_, output_;
};

}  // namespace plaqos::app
