#pragma once

#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/bounds.hpp>
#include <plaqos/fields/detail/vector_access.hpp>

namespace plaqos::detail {

/// Finds a site's colour vectors from its local coordinates. A site that the field does not cover
/// reads as zero and ignores a store.
struct SiteFinder {
  Geometry geometry;
  AnyVectors<double> vectors;
  int components, sources;
  Sites sites;

  explicit SiteFinder(const FieldSpan& span)
      : geometry(span.lattice->geometry),
        vectors(span),
        components(span.components()),
        sources(span.sources),
        sites(span.sites) {}

  PLAQOS_INLINE bool covers(const Coordinates& x) const {
    return sites == Sites::all || geometry.parity(x) == parity_of(sites);
  }

  PLAQOS_INLINE ColourVector<double> load(const Coordinates& x, int source, int component) const {
    check_vector(source, component);
    return covers(x) ? vectors.load(source, record(x, component)) : ColourVector<double>{};
  }

  PLAQOS_INLINE void store(const Coordinates& x, int source, int component,
                           const ColourVector<double>& v) const {
    check_vector(source, component);
    if (covers(x)) vectors.store(source, record(x, component), v);
  }

  PLAQOS_INLINE void check_vector(int source, int component) const {
    check_bounds(in_range(source, sources) && in_range(component, components),
                 "plaqos: a fermion field has no such source or component\n");
  }

 private:
  PLAQOS_INLINE int record(const Coordinates& x, int component) const {
    const int site = sites == Sites::all ? geometry.even_odd_index(x) : geometry.index(x);
    return vector_record(site, component, components);
  }
};

}  // namespace plaqos::detail
