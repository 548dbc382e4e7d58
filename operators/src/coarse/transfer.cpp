#include "coarse_kernels.hpp"

namespace plaqos::detail {

Transfer::Transfer(const LevelShape& fine, const Coordinates& block, int vectors,
                   Precision cycle_precision)
    : fine_(fine),
      coarse_(fine.coarsened(block, vectors)),
      block_(block),
      places_(static_cast<int>((volume_of(block) + fine.parts - 1) / fine.parts)) {
  const Geometry within(block, block, {}, {});
  const std::array widths{Divisor(block[0]), Divisor(block[1]), Divisor(block[2]),
                          Divisor(block[3])};
  std::vector<Place> table(std::size_t{1} * coarse_.positions() * fine.parts * places_);
  std::vector<int> exits_of_place(places_);
  for (int site = 0; site < fine.geometry.volume; ++site) {
    const Coordinates x = fine.geometry.coordinates(site);
    Coordinates owner{}, offset{};
    int exits = 0;
    for (int mu = 0; mu < 4; ++mu) {
      unsigned along = x[mu];
      offset[mu] = static_cast<int>(widths[mu].divide(along));
      owner[mu] = static_cast<int>(along);
      if (offset[mu] == block[mu] - 1) exits |= 1 << 2 * mu;
      if (offset[mu] == 0) exits |= 2 << 2 * mu;
    }
    const int place = within.index(offset, fine.parts);
    table[(coarse_.position_of(owner) * fine.parts + fine.part_of(x)) * places_ + place] = {
        fine.slot_of(x), exits};
    exits_of_place[place] |= exits;
  }
  std::vector<int> listed;
  for (int list = 0; list < 9; ++list) {
    for (int place = 0; place < places_; ++place) {
      if (list == 8 || (exits_of_place[place] >> list & 1) != 0) listed.push_back(place);
    }
    list_starts_[list + 1] = static_cast<int>(listed.size());
  }
  listed_places_ = upload(*fine.lattice, "multigrid faces", listed);
  table_ = upload(*fine.lattice, "multigrid blocks", table);
  columns_ =
      fine.lattice->allocate("multigrid transfer", table.size() * fine.per_chirality *
                                                       coarse_.site_numbers() * sizeof(Single));
  if (cycle_precision == Precision::fixed16 && fine.parts == 2) {
    rounded_ = fine.lattice->allocate("multigrid transfer in 16 bits", columns_.bytes() / 4);
  }
}

bool Transfer::takes_rounded(const FieldSpan& fine) const {
  return rounded_.bytes() > 0 && fine.sources == 1 && fine.sites == Sites::even;
}

}  // namespace plaqos::detail
