#pragma once

#include <plaqos/comm/detail/rank_groups.hpp>
#include <plaqos/fields/fermion_field.hpp>

// Moves fields, bit for bit, between a lattice and those of its groups of ranks. All of it is
// collective over all the groups.

namespace plaqos::detail {

/// A site's records, in the order of `vector_record`, and how tiles cut them.
struct SiteWords {
  Sites sites;
  int records, words_each;
  int word_bytes;  ///< 8 or 16
};

/// Where such sites lie on one of the lattices.
struct SiteMemory {
  std::byte* data = nullptr;
  std::size_t parity_stride = 0, item_stride = 0;
};

void move_sites(const RankGroups& groups, Towards towards, std::span<const Share> shares,
                const SiteWords& words, const SiteMemory& whole, const SiteMemory& group);

/// Each group's share of the sources; empty in a group that has none.
std::optional<FermionField> to_groups(const RankGroups& groups, std::span<const Share> shares,
                                      const FermionField& whole);

/// The reverse, into a field that is alike but for its lattice and its sources.
void from_groups(const RankGroups& groups, std::span<const Share> shares, FermionField& whole,
                 const std::optional<FermionField>& group);

}  // namespace plaqos::detail
