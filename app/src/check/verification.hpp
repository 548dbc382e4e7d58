#pragma once

#include "command.hpp"

namespace plaqos::app {

struct Check {
  std::string name;
  bool ok;
  /// The largest deviation of any number, over the root mean square of the right ones.
  std::optional<double> error{};
  /// Why it failed.
  std::string reason{};
};

/// Operators, solves, the force, sums, and a file that is written to `scratch` and then removed.
std::vector<Check> verify_all(const Lattice& lattice, Destination& scratch, Log& log);

/// A HISQ operator, unless making it fails, and the check of it.
std::pair<std::optional<Hisq>, Check> verified_hisq(const Lattice& lattice);

}  // namespace plaqos::app
