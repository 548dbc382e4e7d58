#include <algorithm>
#include <plaqos/comm/detail/free_bytes.hpp>
#include <plaqos/core/detail/backend.hpp>

namespace plaqos::detail {
namespace {

/// A workspace of the lattice.
struct RanksInPool {
  explicit RanksInPool(const LatticeState& lattice) {
    std::vector<double> pools(lattice.comm.size());
    double& own = pools[lattice.comm.rank()];
    own = static_cast<double>(std::hash<std::string>{}(free_memory(lattice.queue).pool) >> 12);
    lattice.comm.combine(Combine::sum, pools);
    count = static_cast<double>(std::ranges::count(pools, own));
  }

  double count;
};

}  // namespace

double free_bytes(const LatticeState& lattice) {
  const double sharers = lattice.workspace<RanksInPool>().count;
  double negated = -static_cast<double>(free_memory(lattice.queue).bytes) / sharers;
  lattice.comm.combine(Combine::max, {&negated, 1});
  return -negated;
}

void divide_memory_as(const LatticeState& group, const LatticeState& whole) {
  const double sharers = whole.workspace<RanksInPool>().count;
  group.workspace<RanksInPool>().count = sharers;
}

}  // namespace plaqos::detail
