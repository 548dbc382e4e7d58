#pragma once

#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/complex.hpp>
#include <plaqos/fields/detail/field_span.hpp>

// The levels of multigrid, the finest included. Their fields are single precision.

namespace plaqos::detail {

using Single = Complex<float>;

/// The sites of a level and the numbers at each. Sites fall into two *parts*, even and odd, unless
/// a global extent is odd: then all count as even. A site has a *slot* in its part; slots without
/// a site, and the numbers that pad a chirality, stay zero.
struct LevelShape {
  const LatticeState* lattice;
  Geometry geometry;
  int depth;  ///< 0 on the finest level
  int parts;
  int slots;
  int per_chirality;
  int padded_chirality;

  /// That of a Wilson field.
  static LevelShape finest(const LatticeState& lattice);
  /// With a site for each block, and `vectors` numbers for each chirality.
  LevelShape coarsened(const Coordinates& block, int vectors) const;

  PLAQOS_INLINE int site_numbers() const { return 2 * padded_chirality; }

  PLAQOS_INLINE int part_of(const Coordinates& x) const { return geometry.part(x, parts); }
  PLAQOS_INLINE int slot_of(const Coordinates& x) const { return geometry.index(x, parts); }
  /// Counts the slots of all parts.
  PLAQOS_INLINE int position_of(const Coordinates& x) const {
    return part_of(x) * slots + slot_of(x);
  }
  int positions() const { return parts * slots; }
  /// Where a hop from `part` leads.
  Sites other(Sites part) const { return parts == 2 ? opposite(part) : part; }

  /// Of a field on all parts, or on one.
  FieldLayout layout(int sources, Sites sites) const;
  FieldStorage make_field(const char* label, int sources, Sites sites = Sites::all) const;
};

/// Fills all parts with numbers that depend on the level, the global site and `first_stream` plus
/// the source only.
void set_random(const LevelShape& shape, const FieldSpan& x, int first_stream);

/// Source s of a coarse field becomes 1 in number `first + s` of every slot, and 0 in the rest.
void set_unit_vectors(const FieldSpan& x, int first);

}  // namespace plaqos::detail
