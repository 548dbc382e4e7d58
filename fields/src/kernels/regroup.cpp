#include <plaqos/core/detail/launch.hpp>
#include <plaqos/core/detail/tiles.hpp>
#include <plaqos/fields/detail/regroup.hpp>

namespace plaqos::detail {
namespace {

enum class Step { pack, unpack };

/// A message is in tiles too, with one record for each unit.
template <class Bits>
struct CopyParcel {
  Step step;
  Parcel parcel;
  Geometry geometry;
  SiteWords words;
  SiteMemory memory;
  int first_parity, parities;

  PLAQOS_INLINE void operator()(int thread) const {
    const std::int64_t unit = parcel.first_unit + thread;
    const int sites = parcel.box.half_volume();
    const auto run = static_cast<int>(unit / sites);
    const int part = run % parities, item = parcel.first_item + run / parities;
    Coordinates x = parcel.box.coordinates(first_parity + part, static_cast<int>(unit % sites));
    PLAQOS_UNROLL
    for (int mu = 0; mu < 4; ++mu) x[mu] += parcel.box.origin[mu] - geometry.origin[mu];

    auto* const field = reinterpret_cast<Bits*>(memory.data + item * memory.item_stride +
                                                part * memory.parity_stride);
    Bits* message = reinterpret_cast<Bits*>(parcel.message) +
                    first_word(thread, words.records * words.words_each);
    for (int k = 0; k < words.records; ++k) {
      Bits* word =
          field + first_word(vector_record(geometry.index(x), k, words.records), words.words_each);
      for (int w = 0; w < words.words_each; ++w, word += tile_width, message += tile_width) {
        if (step == Step::pack) {
          *message = *word;
        } else {
          *word = *message;
        }
      }
    }
  }
};

SiteWords words_of(const FieldSpan& field) {
  const int words = field.precision == Precision::fixed16 ? 1 : 3;
  return {field.sites, field.components(), words, vector_bytes(field.precision) / words};
}

SiteMemory memory_of(const FieldSpan& field) {
  const std::size_t parity_records = field.with(Sites::even).records();
  return {field.data, parity_records * vector_bytes(field.precision), field.source_stride};
}

void move_sources(const RankGroups& groups, Towards towards, std::span<const Share> shares,
                  const FermionField& whole, const std::optional<FermionField>& group) {
  move_sites(groups, towards, shares, words_of(whole.span()), memory_of(whole.span()),
             group ? memory_of(group->span()) : SiteMemory{});
}

}  // namespace

void move_sites(const RankGroups& groups, Towards towards, std::span<const Share> shares,
                const SiteWords& words, const SiteMemory& whole, const SiteMemory& group) {
  const int first_parity = parity_of(words.sites), parities = words.sites == Sites::all ? 2 : 1;
  const auto copy_parcel = [&](Step step, const Parcel& parcel) {
    const bool is_whole = (step == Step::unpack) == (towards == Towards::whole);
    const LatticeState& lattice = is_whole ? groups.whole() : groups.lattice().state();
    const SiteMemory& memory = is_whole ? whole : group;
    if (words.word_bytes == sizeof(Word)) {
      launch(
          lattice.queue, "plaqos::regroup", parcel.units,
          CopyParcel<Word>{step, parcel, lattice.geometry, words, memory, first_parity, parities});
    } else {
      launch(lattice.queue, "plaqos::regroup", parcel.units,
             CopyParcel<Complex<float>>{step, parcel, lattice.geometry, words, memory, first_parity,
                                        parities});
    }
  };
  groups.move(towards, {shares, parities, words.records * words.words_each * words.word_bytes,
                        [&](const Parcel& parcel) { copy_parcel(Step::pack, parcel); },
                        [&](const Parcel& parcel) { copy_parcel(Step::unpack, parcel); }});
}

std::optional<FermionField> to_groups(const RankGroups& groups, std::span<const Share> shares,
                                      const FermionField& whole) {
  FieldShape shape = whole.shape();
  shape.sources = shares[groups.own()].count;
  std::optional<FermionField> group;
  groups.run([&] {
    if (shape.sources > 0) group.emplace(groups.lattice(), shape);
  });
  move_sources(groups, Towards::groups, shares, whole, group);
  return group;
}

void from_groups(const RankGroups& groups, std::span<const Share> shares, FermionField& whole,
                 const std::optional<FermionField>& group) {
  move_sources(groups, Towards::whole, shares, whole, group);
}

}  // namespace plaqos::detail
