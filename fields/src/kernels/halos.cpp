// Gathers the sites that other ranks' halos hold.

#include <plaqos/core/detail/launch.hpp>
#include <plaqos/fields/detail/boundary_phases.hpp>
#include <plaqos/fields/fermion_halo.hpp>

namespace plaqos {
namespace detail {
namespace {

/// Word by word, so that one kernel serves every type whose words have this size.
template <class Piece>
struct PackValues {
  GhostOrder order;
  SiteValues field;
  int words;

  PLAQOS_INLINE void operator()(int thread) const {
    const int ghost = thread % order.ghosts, k = thread / order.ghosts;
    const int site = order.sites[ghost];
    if (site < 0) return;
    const auto* from =
        reinterpret_cast<Piece*>(field.data + k * field.stride) + first_word(site, words);
    auto* to = reinterpret_cast<Piece*>(order.data) +
               first_word(vector_record(ghost, k, field.count), words);
    for (int word = 0; word < words; ++word) to[word * tile_width] = from[word * tile_width];
  }
};

template <int WordBytes = 16>
void pack_values(const Queue& queue, const GhostOrder& order, const SiteValues& field,
                 int value_bytes) {
  if constexpr (WordBytes > 1) {
    if (word_bytes(value_bytes) < WordBytes)
      return pack_values<WordBytes / 2>(queue, order, field, value_bytes);
  }
  launch(queue, "plaqos::pack_halo", order.ghosts * field.count,
         PackValues<RawWord<WordBytes>>{order, field, value_bytes / WordBytes});
}

struct PackVectors {
  GhostOrder order;
  SiteFinder field;
  int count;

  PLAQOS_INLINE void operator()(int thread) const {
    const int ghost = thread % order.ghosts, k = thread / order.ghosts;
    const int site = order.sites[ghost];
    if (site < 0) return;
    TiledValue<ColourVector<double>>(order.data, vector_record(ghost, k, count))
        .store(field.load(field.geometry.coordinates(site), k / field.components,
                          k % field.components));
  }
};

BoxGhosts::Source ghost_source(const FermionField& field) {
  const SiteFinder finder(field.span());
  const int count = finder.sources * finder.components;
  return {field.lattice(), field.buffer(), count, sizeof(ColourVector<double>),
          [=](const Queue& queue, const GhostOrder& order) {
            launch(queue, "plaqos::pack_fermion_halo", order.ghosts * count,
                   PackVectors{order, finder, count});
          }};
}

}  // namespace

std::shared_ptr<const BoxGhosts> ghosts_of(const SiteArray& field, const Depth& depth, Fetch when) {
  const SiteValues values(field);
  const int bytes = field.value_bytes();
  const auto pack = [=](const Queue& queue, const GhostOrder& order) {
    pack_values(queue, order, values, bytes);
  };
  return BoxGhosts::make({field.lattice(), field.buffer(), field.count(), bytes, pack}, depth,
                         when);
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
