#include <algorithm>
#include <bit>
#include <climits>
#include <plaqos/comm/detail/face_halo.hpp>
#include <plaqos/core/detail/require.hpp>
#include <utility>

namespace plaqos::detail {
namespace {

GhostLayout make_layout(const StencilSites& sites, int depth) {
  const Geometry& geometry = sites.geometry;
  GhostLayout layout{};
  for (int face = 0; face < 8; ++face) {
    const int mu = direction_of(face);
    const int layer = geometry.has_halo[mu] ? geometry.volume / geometry.extent[mu] : 0;
    const int granules = (layer + sites.parts * sites.granule - 1) / (sites.parts * sites.granule);
    layout.layer_sites[mu] = granules * sites.granule;
    layout.first[face + 1] = layout.first[face] + depth * layout.layer_sites[mu];
  }
  return layout;
}

/// Where the local extent is less than the depth, the outer layers come from ranks further away.
std::vector<Message> list_messages(const LatticeState& lattice, const Geometry& geometry,
                                   const GhostLayout& layout, int depth) {
  std::vector<Message> messages;
  for (int face = 0; face < 8; ++face) {
    const int mu = direction_of(face);
    if (!geometry.has_halo[mu]) continue;
    const int extent = geometry.extent[mu];
    for (int layer = 0; layer < depth; layer += extent) {
      const int owner = (is_forward(face) ? 1 : -1) * (layer / extent + 1);
      const std::size_t first = layout.site(face, layer, 0);
      const std::size_t sites = std::min(extent, depth - layer) * layout.layer_sites[mu];
      messages.push_back(
          {first, sites, lattice.neighbour(mu, -owner), lattice.neighbour(mu, owner)});
    }
  }
  return messages;
}

std::vector<int> list_sent_sites(const StencilSites& sites, const GhostLayout& layout, int depth,
                                 int part) {
  const Geometry& geometry = sites.geometry;
  std::vector<int> sent(layout.sites(), -1);
  for (int number = 0; number < geometry.volume; ++number) {
    const Coordinates x = geometry.coordinates(number);
    if (geometry.part(x, sites.parts) != part) continue;
    for (int face = 0; face < 8; ++face) {
      const int mu = direction_of(face);
      if (!geometry.has_halo[mu]) continue;
      // Our first layers are the forward ghosts of the ranks behind us, and the reverse.
      const int nearest = is_forward(face) ? x[mu] : geometry.extent[mu] - 1 - x[mu];
      for (int layer = nearest; layer < depth; layer += geometry.extent[mu]) {
        sent[layout.site(face, layer, geometry.face_index(x, mu, sites.parts))] =
            geometry.index(x, sites.parts);
      }
    }
  }
  return sent;
}

struct RunLists {
  std::vector<int> first_slots;
  int inner = 0;
};

/// A run is inner only if all its sites are, on both parities.
RunLists list_runs(const StencilSites& sites, const Rows& inner_rows) {
  struct Run {
    int first_slot = 0, z = 0;
    bool is_outer = false;
  };
  const Geometry& geometry = sites.geometry;
  std::vector<Run> runs(sites.slots / sites.granule);
  for (int k = 0; k < std::ssize(runs); ++k) runs[k].first_slot = k * sites.granule;
  for (int number = 0; number < geometry.volume; ++number) {
    const Coordinates x = geometry.coordinates(number);
    Run& run = runs[geometry.index(x, sites.parts) / sites.granule];
    run.z = x[2];
    run.is_outer |= !inner_rows.hold(x);
  }
  RunLists lists{{}, static_cast<int>(std::ranges::count(runs, false, &Run::is_outer))};
  for (int slabs = 1; geometry.extent[2] % slabs == 0; slabs *= 2) {
    std::ranges::sort(runs, {}, [&](const Run& run) {
      return std::tuple(run.is_outer, run.z * slabs / geometry.extent[2], run.first_slot);
    });
    for (const Run& run : runs) lists.first_slots.push_back(run.first_slot);
  }
  return lists;
}

std::size_t halo_bytes(const GhostLayout& layout, int site_bytes) {
  const std::int64_t bytes = std::int64_t{layout.sites()} * site_bytes;
  // A stored colour vector takes at least 16 bytes, and kernels number them with 32 bits.
  require(bytes / 16 <= INT_MAX, "a halo of ", layout.sites(), " sites with ", site_bytes,
          " bytes each is too large: use more ranks");
  return bytes;
}

}  // namespace

GhostZone::GhostZone(const LatticeState& lattice, const StencilSites& sites, int depth)
    : lattice_(lattice),
      layout_(make_layout(sites, depth)),
      messages_(list_messages(lattice, sites.geometry, layout_, depth)),
      inner_rows_(Rows::inner(sites.geometry, {depth, depth, depth, depth})),
      run_count_(sites.slots / sites.granule) {
  for (int part = 0; part < sites.parts && !messages_.empty(); ++part) {
    std::vector<int> sent;
    lattice.comm.agree([&] { sent = list_sent_sites(sites, layout_, depth, part); });
    sent_[part] = upload(lattice, "sent sites", sent);
  }
  if (!inner_rows_) return;
  RunLists lists;
  lattice.comm.agree([&] { lists = list_runs(sites, *inner_rows_); });
  runs_ = upload(lattice, "inner and outer runs", lists.first_slots);
  inner_runs_ = lists.inner;
}

void GhostZone::reserve(int site_bytes) const {
  if (!messages_.empty()) reserve_exchange(lattice_, halo_bytes(layout_, site_bytes));
}

void GhostZone::run(const StencilWork& work) const {
  const Piece whole{0, work.sources, work.order};
  if (messages_.empty()) return work.compute(lattice_.queue, whole);
  const Buffer incoming =
      reserve_exchange(lattice_, halo_bytes(layout_, work.sources * work.source_bytes));
  std::vector<Stage> stages;
  if (inner_rows_) {
    const int halvings = std::countr_zero(static_cast<unsigned>(work.order.slabs()));
    const int* const runs = runs_.data<int>() + halvings * run_count_;
    const Piece inner{0, work.sources, work.order, nullptr, runs, inner_runs_, *inner_rows_, true};
    if (layout_.layer_sites[0] > 0) {
      add_stages(stages, work, incoming.data(), 0, 2, inner);
    } else {
      stages.push_back(
          {{}, {}, [&work, inner](const Queue& queue) { work.compute(queue, inner); }});
    }
    add_stages(stages, work, incoming.data(), 2, 8,
               {0, work.sources, work.order, nullptr, runs + inner_runs_, run_count_ - inner_runs_,
                inner_rows_->others()});
  } else {
    add_stages(stages, work, incoming.data(), 0, 8, whole);
  }
  exchange(lattice_, stages, incoming);
}

void GhostZone::add_stages(std::vector<Stage>& stages, const StencilWork& work, std::byte* incoming,
                           int first_face, int end_face, const Piece& sites) const {
  const int first_ghost = layout_.first[first_face], end_ghost = layout_.first[end_face];
  for (int first = 0; first < work.sources; first += work.sources_together) {
    Piece piece = sites;
    piece.first_source = first;
    piece.sources = std::min(work.sources_together, work.sources - first);
    const std::size_t start = halo_bytes(layout_, first * work.source_bytes);
    const std::size_t site_bytes = std::size_t{1} * piece.sources * work.source_bytes;
    piece.ghosts = incoming + start;

    Stage& stage = stages.emplace_back();
    for (const auto& [ghost, count, to, from] : messages_) {
      if (std::cmp_less(ghost, first_ghost) || std::cmp_greater_equal(ghost, end_ghost)) continue;
      stage.messages.push_back({start + ghost * site_bytes, count * site_bytes, to, from});
    }
    // One launch packs all the faces sooner than two side by side.
    if (first_ghost == 0) {
      stage.pack = [=, &work](const Queue& queue, std::byte* outgoing) {
        work.pack(queue, {first, piece.sources, outgoing + start});
      };
    }
    stage.then = [&work, piece](const Queue& queue) { work.compute(queue, piece); };
  }
}

}  // namespace plaqos::detail
