#include <climits>
#include <plaqos/comm/detail/exchange.hpp>
#include <plaqos/comm/detail/rank_grid.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/box_ghosts.hpp>

#include "ghost_map.hpp"

namespace plaqos {

Depth Depth::along(int mu, int steps) {
  detail::require(mu >= 0 && mu < 4, "a direction must be 0, 1, 2 or 3, not ", mu);
  Depth depth = 0;
  depth.steps[mu] = steps;
  return depth;
}

namespace detail {
namespace {

/// Memory for ghosts. Only a buffer of the very size is used again, so work that repeats allocates
/// the first time alone. A workspace of the lattice.
class GhostPool {
 public:
  explicit GhostPool(const LatticeState& lattice) : lattice_(lattice) {}

  std::shared_ptr<const Buffer> take(std::size_t bytes) {
    for (const auto& buffer : buffers_) {
      if (buffer.use_count() == 1 && buffer->bytes() == bytes) return buffer;
    }
    return buffers_.emplace_back(std::make_shared<Buffer>(lattice_.allocate("ghosts", bytes)));
  }

 private:
  const LatticeState& lattice_;
  std::vector<std::shared_ptr<const Buffer>> buffers_;
};

/// The halos that follow their fields. A workspace of the lattice.
struct FollowingHalos {
  explicit FollowingHalos(const LatticeState& /*lattice*/) {}
  std::vector<std::weak_ptr<const BoxGhosts>> all;
};

}  // namespace

BoxGhosts::BoxGhosts(Source source, const Depth& depth) : source_(std::move(source)) {
  const LatticeState& lattice = source_.lattice.state();
  places_.depth = depth.steps;
  Coordinates reach{};
  for (int mu = 0; mu < 4; ++mu) {
    require(depth.steps[mu] >= 0 && depth.steps[mu] <= most_sites_per_direction, "a halo is 0 to ",
            most_sites_per_direction, " sites deep, not ", depth.steps[mu]);
    reach[mu] = lattice.geometry.has_halo[mu] ? depth.steps[mu] : 0;
  }
  if (reach == Coordinates{}) return;
  map_ = &lattice.workspace<GhostMap>(reach[0], reach[1], reach[2], reach[3]);
  const std::size_t values = static_cast<std::size_t>(map_->ghosts()) * source_.count;
  require(values <= INT_MAX, "a halo of ", values, " values is too large: take fewer at a time");
  storage_ = lattice.workspace<GhostPool>().take(values * source_.value_bytes);
  places_ = {depth.steps, storage_->data(), map_->numbers.data<int>() + map_->first_site,
             map_->box.stride};
}

std::shared_ptr<const BoxGhosts> BoxGhosts::make(Source source, const Depth& depth, Fetch when) {
  const LatticeState& lattice = source.lattice.state();
  const auto [x, y, z, t] = depth.steps;
  lattice.comm.require_shared("the depth and the kind of a halo", {x, y, z, t, when, source.count});
  auto ghosts = std::make_shared<const BoxGhosts>(std::move(source), depth);
  ghosts->fetch();
  if (when == Fetch::each_loop) lattice.workspace<FollowingHalos>().all.push_back(ghosts);
  return ghosts;
}

void BoxGhosts::fetch() const {
  if (map_ == nullptr) return;
  const LatticeState& lattice = source_.lattice.state();
  const std::size_t site_bytes = static_cast<std::size_t>(source_.count) * source_.value_bytes;
  std::vector<Message> messages;
  messages.reserve(map_->blocks.size());
  for (const GhostMap::Block& block : map_->blocks) {
    messages.push_back({block.first * site_bytes, block.ghosts * site_bytes, block.to, block.from});
  }
  const Buffer incoming = exchange(lattice, messages, [&](const Queue& queue, std::byte* outgoing) {
    source_.pack(queue, {outgoing, map_->sent_sites.data<int>(), map_->ghosts()});
  });
  copy_bytes(lattice.queue, storage_->data(), Memory::device, incoming.data(), Memory::device,
             storage_->bytes());
}

void BoxGhosts::fetch_for_kernel(const Lattice& lattice, const char* label,
                                 const std::function<void()>& copy_kernel) {
  auto& halos = lattice.state().workspace<FollowingHalos>().all;
  std::erase_if(halos, [](const auto& halo) { return halo.expired(); });
  if (halos.empty()) return;
  struct Owners {
    long of_halo, of_field;
  };
  const auto owners = [&](std::size_t i) {
    return Owners{halos[i].use_count(), halos[i].lock()->source_.memory.owners()};
  };
  std::vector<Owners> before(halos.size());
  for (std::size_t i = 0; i < halos.size(); ++i) before[i] = owners(i);
  copy_kernel();
  for (std::size_t i = 0; i < halos.size(); ++i) {
    const Owners after = owners(i);
    if (after.of_halo == before[i].of_halo) continue;
    require(after.of_field == before[i].of_field, "the kernel '", label, "' captures both a field ",
            "and its halo: read through the halo alone, and write into another field");
    halos[i].lock()->fetch();
  }
}

}  // namespace detail
}  // namespace plaqos
