#include "gauge_source.hpp"

namespace plaqos::app {

std::vector<Argument> GaugeSource::arguments() {
  return {{"--dims", &dims_, "Extents X,Y,Z,T of the built-in lattice (default: 8,8,8,8)"},
          {"--seed", &seed_, "Seed of the built-in lattice (default: 1)"}};
}

GaugeField GaugeSource::load(const LatticeOptions& lattice_options) const {
  const Lattice lattice(dims_.value_or(Coordinates{8, 8, 8, 8}), MPI_COMM_WORLD, lattice_options);
  return random_gauge(lattice, seed_.value_or(1), 0.3);
}

}  // namespace plaqos::app
