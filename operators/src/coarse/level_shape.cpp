#include <numeric>
#include <plaqos/operators/coarse/detail/level_shape.hpp>

namespace plaqos::detail {

LevelShape LevelShape::finest(const LatticeState& lattice) {
  return {&lattice, lattice.geometry, 0, 2, lattice.geometry.padded_half_volume(), 6, 6};
}

LevelShape LevelShape::coarsened(const Coordinates& block, int vectors) const {
  Coordinates global{}, local{}, origin{};
  int coarse_parts = 2;
  for (int mu = 0; mu < 4; ++mu) {
    global[mu] = geometry.global_extent[mu] / block[mu];
    local[mu] = geometry.extent[mu] / block[mu];
    origin[mu] = geometry.origin[mu] / block[mu];
    if (global[mu] % 2 != 0) coarse_parts = 1;
  }
  const Geometry coarse(global, local, origin, geometry.has_halo);
  // Kernels take the numbers of a chirality four at a time, and algebra takes whole tiles.
  const int chirality = (vectors + 3) / 4 * 4;
  const int granule = 3 * site_padding / std::gcd(3 * site_padding, 2 * chirality);
  const int granules = (coarse.volume + coarse_parts * granule - 1) / (coarse_parts * granule);
  return {lattice, coarse, depth + 1, coarse_parts, granules * granule, vectors, chirality};
}

FieldLayout LevelShape::layout(int sources, Sites sites) const {
  return {site_numbers(),
          slots,
          depth == 0 ? NumberOrder::tiled : NumberOrder::by_site,
          sources,
          parts == 2 ? sites : Sites::even,
          Precision::float32};
}

FieldStorage LevelShape::make_field(const char* label, int sources, Sites sites) const {
  return {*lattice, label, layout(sources, sites)};
}

}  // namespace plaqos::detail
