#include <plaqos/operators/coarse/detail/level_field.hpp>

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
  const int coarse_slots = (coarse.volume + coarse_parts - 1) / coarse_parts;
  // Kernels take the numbers of a chirality four at a time.
  return {lattice, coarse, depth + 1, coarse_parts, coarse_slots, vectors, (vectors + 3) / 4 * 4};
}

LevelSpan LevelSpan::of(const FieldSpan& field) {
  return {LevelShape::finest(*field.lattice),
          reinterpret_cast<Single*>(field.data),
          field.source_stride / sizeof(Single),
          field.sources,
          parity_of(field.sites),
          field.sites == Sites::all ? 2 : 1};
}

FieldSpan LevelSpan::as_wilson_field() const {
  return {{4, sources, parts == 2 ? Sites::all : sites_of(first_part), Precision::float32},
          shape.lattice,
          reinterpret_cast<std::byte*>(data),
          source_stride * sizeof(Single)};
}

LevelSpan LevelSpan::on(int part) const {
  LevelSpan result = *this;
  result.data += (part - first_part) * shape.part_numbers();
  result.first_part = part;
  result.parts = 1;
  return result;
}

LevelSpan LevelSpan::slice(int first_source, int count) const {
  LevelSpan result = *this;
  result.data += first_source * source_stride;
  result.sources = count;
  return result;
}

LevelField::LevelField(const LevelShape& shape, const char* label, int sources, Cover cover)
    : span{shape, nullptr, 0, sources, 0, cover == Cover::all_parts ? shape.parts : 1} {
  span.source_stride = span.length();
  buffer = shape.lattice->allocate(label, span.source_stride * sources * sizeof(Single));
  span.data = buffer.data<Single>();
}

LevelSpan LevelField::view(int sources, int first_part) const {
  LevelSpan result = span.slice(0, sources);
  result.first_part = first_part;
  return result;
}

}  // namespace plaqos::detail
