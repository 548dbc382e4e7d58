#pragma once

#include "gauge_files.hpp"

namespace plaqos::app {

/// The links of a subcommand that computes on them: `--gauge FILE`, or else the built-in lattice.
class GaugeSource {
 public:
  std::vector<Argument> arguments();
  const std::optional<std::string>& file() const { return file_; }
  GaugeField load(const LatticeOptions& lattice_options) const;

 private:
  std::optional<std::string> file_;
  GaugeReader reader_{ReadLinks::su3};
  std::optional<std::uint64_t> seed_;
};

inline constexpr Coordinates default_dims{8, 8, 8, 8};

/// A heat-bath chain from unit links, with its progress shown.
GaugeField thermalised(const Lattice& lattice, HeatBathOptions options);

}  // namespace plaqos::app
