#include "action.hpp"

namespace plaqos::app {
namespace {

constexpr double default_mass = 0.05;

const std::vector<std::pair<std::string, BoundaryPhases>> time_boundaries{
    {"antiperiodic", antiperiodic_time}, {"periodic", periodic_time}};

}  // namespace

std::vector<Argument> Action::arguments() {
  return {{"--action", &action_, "The Dirac operator (default: hisq)", {"hisq", "staggered"}},
          {"--mass", &mass_, "m in M = 2m + D, for hisq and staggered (default: 0.05)"},
          {"--naik-epsilon", &naik_epsilon_, "Correction to the Naik term, for hisq (default: 0)"},
          {"--time-bc", &time_bc_, "Boundary in time (default: antiperiodic)",
           names_of(time_boundaries)}};
}

void Action::check() const {
  if (naik_epsilon_ && name() != "hisq")
    throw Error("--action " + name() + " does not use --naik-epsilon");
}

DiracOperator Action::build(const GaugeField& gauge) const {
  const BoundaryPhases boundary = chosen(time_boundaries, time_bc_);
  const double mass = mass_.value_or(default_mass);
  if (name() == "staggered") return Staggered(gauge, {.mass = mass, .boundary = boundary});
  return Hisq(gauge,
              {.mass = mass, .naik_epsilon = naik_epsilon_.value_or(0), .boundary = boundary});
}

}  // namespace plaqos::app
