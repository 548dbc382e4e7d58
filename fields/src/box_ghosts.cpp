#include <climits>
#include <plaqos/comm/detail/exchange.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/box_ghosts.hpp>
#include <utility>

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

/// The halos that loops fetch. A workspace of the lattice.
struct WaitingHalos {
  explicit WaitingHalos(const LatticeState& /*lattice*/) {}
  std::vector<std::weak_ptr<const BoxGhosts>> each_loop, next_loop;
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
  WaitingHalos& waiting = lattice.workspace<WaitingHalos>();
  if (when == Fetch::each_loop) waiting.each_loop.push_back(ghosts);
  if (when == Fetch::next_loop) {
    waiting.next_loop.push_back(ghosts);
  } else {
    ghosts->fetch();
  }
  return ghosts;
}

void BoxGhosts::fetch(const Loop& loop) const {
  const LatticeState& lattice = source_.lattice.state();
  const std::optional<Rows> inner =
      loop ? Rows::inner(lattice.geometry, places_.depth) : std::nullopt;
  const std::size_t site_bytes = static_cast<std::size_t>(source_.count) * source_.value_bytes;
  const auto stage_of = [&](std::span<const GhostMap::Block> blocks) {
    Stage stage;
    for (const auto& [first, ghosts, to, from] : blocks) {
      stage.messages.push_back({first * site_bytes, ghosts * site_bytes, to, from});
    }
    stage.pack = [this, blocks, site_bytes](const Queue& queue, std::byte* outgoing) {
      const int first = blocks.front().first, end = blocks.back().first + blocks.back().ghosts;
      source_.pack(queue, {outgoing + first * site_bytes, map_->sent_sites.data<int>() + first,
                           end - first});
    };
    return stage;
  };
  if (inner) {
    const std::span blocks(map_->blocks);
    std::array stages{stage_of(blocks.first(map_->x_blocks)),
                      stage_of(blocks.subspan(map_->x_blocks))};
    stages[0].then = [&](const Queue& /*the lattice's*/) { loop(*inner); };
    exchange(lattice, stages, *storage_);
  } else if (map_ != nullptr) {
    exchange(lattice, std::array{stage_of(map_->blocks)}, *storage_);
  }
  if (loop) loop(inner ? inner->others() : Rows());
}

void BoxGhosts::fetch_for_kernel(const Lattice& lattice, const char* label,
                                 const std::function<void()>& copy_kernel, const Loop& loop) {
  WaitingHalos& waiting = lattice.state().workspace<WaitingHalos>();
  std::vector<std::shared_ptr<const BoxGhosts>> due =
      captured_by_kernel(waiting.each_loop, label, copy_kernel);
  for (const auto& halo : std::exchange(waiting.next_loop, {})) {
    if (!halo.expired()) due.push_back(halo.lock());
  }
  if (due.empty() && loop) return loop({});
  for (const auto& halo : due) halo->fetch(halo == due.back() ? loop : Loop());
}

std::vector<std::shared_ptr<const BoxGhosts>> BoxGhosts::captured_by_kernel(
    std::vector<std::weak_ptr<const BoxGhosts>>& halos, const char* label,
    const std::function<void()>& copy_kernel) {
  std::erase_if(halos, [](const auto& halo) { return halo.expired(); });
  std::vector<std::shared_ptr<const BoxGhosts>> captured;
  if (halos.empty()) return captured;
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
    captured.push_back(halos[i].lock());
  }
  return captured;
}

}  // namespace detail
}  // namespace plaqos
