#include <plaqos/comm/detail/rank_grid.hpp>
#include <plaqos/gauge/path.hpp>

namespace plaqos {

using namespace detail;

namespace {

Depth checked_depth(const Communicator& comm, const std::vector<Leg>& legs) {
  comm.require_shared("the number of legs of a path", {legs.size()});
  Depth depth = 0;
  std::array<std::int64_t, 4> position{};
  for (const auto [mu, steps] : legs) {
    comm.require_shared("each leg of a path", {mu, steps});
    require(mu >= 0 && mu < 4, "the direction of a leg must be 0, 1, 2 or 3, not ", mu);
    const std::int64_t distance = std::abs(position[mu] += steps);
    require(distance <= most_sites_per_direction, "a path may go ", most_sites_per_direction,
            " sites from its start, not ", distance);
    depth.steps[mu] = std::max(depth.steps[mu], static_cast<int>(distance));
  }
  return depth;
}

}  // namespace

Path::Path(const Lattice& lattice, const std::vector<Leg>& legs)
    : depth_(checked_depth(lattice.state().comm, legs)),
      memory_(upload(lattice.state(), "path", legs)),
      legs_(memory_.get().data<Leg>()),
      count_(static_cast<int>(legs.size())) {}

}  // namespace plaqos
