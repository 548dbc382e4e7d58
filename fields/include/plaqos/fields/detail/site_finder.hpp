#pragma once

#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/fields/detail/vector_access.hpp>

namespace plaqos::detail {

/// Finds a site's colour vectors from its lexicographic number.
struct SiteFinder {
  Geometry geometry;
  AnyVectors<double> vectors;
  int components;
  Sites sites;

  explicit SiteFinder(const FieldSpan& span)
      : geometry(span.lattice->geometry),
        vectors(span),
        components(span.components()),
        sites(span.sites) {}

  /// -1 if the field does not cover the site.
  PLAQOS_INLINE int record(int lexicographic, int component) const {
    const int parity = geometry.parity(geometry.coordinates(lexicographic));
    if (sites != Sites::all && parity != parity_of(sites)) return -1;
    const int first = sites == Sites::all ? parity * geometry.padded_half_volume() : 0;
    return vector_record(first + lexicographic / 2, component, components);
  }
};

}  // namespace plaqos::detail
