#pragma once

#include "command.hpp"

namespace plaqos::app {

/// The links of a subcommand that computes on them: `--gauge FILE`, or else the built-in lattice.
class GaugeSource {
 public:
  std::vector<Argument> arguments();
  GaugeField load(const LatticeOptions& lattice_options) const;

 private:
  std::optional<Coordinates> dims_;
  std::optional<std::uint64_t> seed_;
};

}  // namespace plaqos::app
