#pragma once

#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/complex.hpp>
#include <plaqos/fields/detail/field_span.hpp>

// Quark fields on any level of multigrid, the finest included. All are single precision.

namespace plaqos::detail {

using Single = Complex<float>;

/// The sites of a level and the numbers at each. Sites fall into two *parts*, even and odd, unless
/// a global extent is odd: then there is one part. A site has a *slot* in its part; slots without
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
  PLAQOS_INLINE int part_numbers() const { return slots * site_numbers(); }
  PLAQOS_INLINE int part_of(const Coordinates& x) const {
    return parts == 2 ? geometry.parity(x) : 0;
  }
  PLAQOS_INLINE int slot_of(const Coordinates& x) const {
    return geometry.lexicographic(x) / parts;
  }
  /// Counts the slots of all parts.
  PLAQOS_INLINE int position_of(const Coordinates& x) const {
    return part_of(x) * slots + slot_of(x);
  }
  int positions() const { return parts * slots; }
  /// Where a hop from `part` leads.
  int other(int part) const { return parts - 1 - part; }
};

/// A view of numbers, ordered by source, then part, then slot. It owns nothing.
struct LevelSpan {
  LevelShape shape;
  Single* data;
  std::size_t source_stride;  ///< in numbers
  int sources;
  int first_part;
  int parts;

  /// A Wilson field of single precision, seen as one of the finest level, and the reverse.
  static LevelSpan of(const FieldSpan& field);
  FieldSpan as_wilson_field() const;

  /// Numbers in one source.
  int length() const { return parts * shape.part_numbers(); }
  LevelSpan on(int part) const;
  LevelSpan slice(int first_source, int count) const;
};

enum class Cover { one_part, all_parts };

/// A span and the memory behind it.
struct LevelField {
  LevelField(const LevelShape& shape, const char* label, int sources, Cover cover);

  /// Its first sources; a field of one part can stand for either.
  LevelSpan view(int sources, int first_part = 0) const;

  Buffer buffer;
  LevelSpan span;
};

/// out = a x + b y. Any of the three may be the same.
void assign(const LevelSpan& out, double a, const LevelSpan& x, double b, const LevelSpan& y);

/// Re x† y, summed over the sources.
double real_dot(const LevelSpan& x, const LevelSpan& y);

/// Fills all parts with numbers that depend on the level, the global site and `first_stream` plus
/// the source only.
void set_random(const LevelSpan& x, int first_stream);

/// Source s becomes 1 in number `first + s` of every site, and 0 in the rest.
void set_unit_vectors(const LevelSpan& x, int first);

}  // namespace plaqos::detail
