#include "gauge_source.hpp"

namespace plaqos::app {

std::vector<Argument> GaugeSource::arguments() {
  std::vector<Argument> all = reader_.arguments();
  all.front().help += ", or of the built-in lattice (default: 8,8,8,8)";
  all.insert(all.begin(), {"--gauge", &file_, "A gauge file (default: the built-in lattice)"});
  all.push_back({"--seed", &seed_, "Seed of the built-in lattice (default: 1)"});
  return all;
}

GaugeField GaugeSource::load(const LatticeOptions& lattice_options) const {
  if (file_) {
    if (seed_) throw Error("--seed is for the built-in lattice, and --gauge does not use it");
    return reader_.read(*file_, lattice_options).gauge;
  }
  if (reader_.needs_file()) {
    throw Error("--input-format, --ignore-checksum and --links need --gauge");
  }
  const Lattice lattice(reader_.dims().value_or(default_dims), MPI_COMM_WORLD, lattice_options);
  return thermalised(lattice, {.beta = 6.0, .seed = seed_.value_or(1), .sweeps = 20});
}

GaugeField thermalised(const Lattice& lattice, HeatBathOptions options) {
  ProgressLine line;
  options.progress = [&](int sweeps) {
    line.show("sweep " + std::to_string(sweeps) + " of " + std::to_string(options.sweeps));
  };
  GaugeField gauge(lattice);
  heat_bath(gauge, options);
  return gauge;
}

}  // namespace plaqos::app
