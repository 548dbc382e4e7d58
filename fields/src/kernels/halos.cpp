// Gathers the sites that other ranks' halos hold.

#include <plaqos/core/detail/launch.hpp>
#include <plaqos/fields/detail/boundary_phases.hpp>
#include <plaqos/fields/fermion_halo.hpp>

namespace plaqos {
namespace detail {
namespace {

using Pack = decltype(BoxGhosts::Source::pack);

template <class Copy>
struct EachGhostValue {
  GhostOrder order;
  int count;
  Copy copy;

  PLAQOS_INLINE void operator()(int thread) const {
    const int ghost = thread % order.ghosts, k = thread / order.ghosts;
    const int site = order.sites[ghost];
    if (site >= 0) copy(order.data, site_record(ghost, k, count), site, k);
  }
};

/// Packs with `copy(ghosts, record, site, k)`, which puts value k of a site into a record.
template <class Copy>
Pack packing(int count, const Copy& copy) {
  return [=](const Queue& queue, const GhostOrder& order) {
    launch(queue, "plaqos::pack_halo", order.ghosts * count,
           EachGhostValue<Copy>{order, count, copy});
  };
}

/// Word by word, so that one kernel serves every type whose words have this size.
template <class Piece>
struct CopyWords {
  SiteValues field;
  int words;

  PLAQOS_INLINE void operator()(std::byte* ghosts, int record, int site, int k) const {
    const auto* from =
        reinterpret_cast<Piece*>(field.data + k * field.stride) + first_word(site, words);
    auto* to = reinterpret_cast<Piece*>(ghosts) + first_word(record, words);
    for (int word = 0; word < words; ++word) to[word * tile_width] = from[word * tile_width];
  }
};

template <int WordBytes = 16>
Pack packing_words(const SiteArray& field) {
  if constexpr (WordBytes > 1) {
    if (word_bytes(field.value_bytes()) < WordBytes) return packing_words<WordBytes / 2>(field);
  }
  return packing(field.count(),
                 CopyWords<RawWord<WordBytes>>{SiteValues(field), field.value_bytes() / WordBytes});
}

struct CopyVector {
  SiteFinder field;

  PLAQOS_INLINE void operator()(std::byte* ghosts, int record, int site, int k) const {
    const Coordinates x = field.geometry.coordinates(site);
    TiledValue<ColourVector<double>>(ghosts, record)
        .store(field.load(x, k / field.components, k % field.components));
  }
};

BoxGhosts::Source ghost_source(const FermionField& field) {
  const SiteFinder finder(field.span());
  const int count = finder.sources * finder.components;
  return {field.lattice(), field.buffer(), count, sizeof(ColourVector<double>),
          packing(count, CopyVector{finder})};
}

}  // namespace

std::shared_ptr<const BoxGhosts> ghosts_of(const SiteArray& field, const Depth& depth, Fetch when) {
  return BoxGhosts::make(
      {field.lattice(), field.buffer(), field.count(), field.value_bytes(), packing_words(field)},
      depth, when);
}

}  // namespace detail

BoundaryFactor::BoundaryFactor(const Lattice& lattice, const BoundaryPhases& boundary) {
  const BoundaryPhases phases = detail::checked_phases(lattice.state().comm, boundary);
  for (int mu = 0; mu < 4; ++mu) phases_[mu] = cast<double>(phases[mu]);
}

FermionHalo::FermionHalo(const FermionField& field, const Depth& depth,
                         const BoundaryPhases& boundary, Fetch when)
    : field_(field.span()),
      boundary_(field.lattice(), boundary),
      ghosts_(detail::BoxGhosts::make(detail::ghost_source(field), depth, when)) {}

}  // namespace plaqos
