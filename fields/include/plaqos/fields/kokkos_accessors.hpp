#pragma once

#include <Kokkos_Core.hpp>
#include <plaqos/core/kokkos_queue.hpp>
#include <plaqos/fields/detail/matrix_access.hpp>
#include <plaqos/fields/detail/site_finder.hpp>
#include <plaqos/fields/fermion_field.hpp>
#include <plaqos/fields/momentum_field.hpp>

// How the caller's own kernels read and write fields in place. A `site` is the number of one of
// this rank's sites, with x running fastest, then y, z and t. Nothing here is collective, and no
// index is checked.
//
// An accessor owns nothing: it is good until its field is destroyed, assigned to or moved from.
// Kernels on the lattice's own instance are ordered with the library's and need no fence.

namespace plaqos {

/// The instance that carries all work on the lattice.
inline const Kokkos::DefaultExecutionSpace& execution_space(const Lattice& lattice) {
  return lattice.queue().state().space;
}

/// Every site of this rank, on that instance.
inline Kokkos::RangePolicy<Kokkos::DefaultExecutionSpace> each_site(const Lattice& lattice) {
  return Kokkos::RangePolicy<Kokkos::DefaultExecutionSpace>(execution_space(lattice), 0,
                                                            lattice.local_volume());
}

/// Three colours, and three rows of them.
using ColourArray = Kokkos::Array<Kokkos::complex<double>, 3>;
using LinkArray = Kokkos::Array<ColourArray, 3>;

/// Between the numbers of this rank's sites and their global coordinates.
class SiteMap {
 public:
  explicit SiteMap(const Lattice& lattice) : geometry_(lattice.state().geometry) {}

  KOKKOS_INLINE_FUNCTION Coordinates coordinates(int site) const {
    return geometry_.to_global(geometry_.coordinates(site));
  }

  /// Coordinates wrap around the whole lattice. -1 if the site is another rank's.
  KOKKOS_INLINE_FUNCTION int site_at(Coordinates x) const {
    for (int mu = 0; mu < 4; ++mu) {
      const int extent = geometry_.global_extent[mu];
      x[mu] = (x[mu] % extent + extent) % extent - geometry_.origin[mu];
      if (x[mu] < 0 || x[mu] >= geometry_.extent[mu]) return -1;
    }
    return geometry_.lexicographic(x);
  }

 private:
  detail::Geometry geometry_;
};

namespace detail {

KOKKOS_INLINE_FUNCTION ColourArray to_array(const ColourVector<double>& v) {
  return {{{v[0].re, v[0].im}, {v[1].re, v[1].im}, {v[2].re, v[2].im}}};
}

KOKKOS_INLINE_FUNCTION ColourVector<double> from_array(const ColourArray& a) {
  ColourVector<double> v;
  for (int c = 0; c < 3; ++c) v[c] = {a[c].real(), a[c].imag()};
  return v;
}

}  // namespace detail

enum class Access { read, read_write };

/// A fermion field of any precision. The component is 0, the spin in the chiral basis, or
/// 4 * flavour + spin. A site that the field does not cover reads as zero and ignores a store.
template <Access A>
class FermionAccessor {
 public:
  KOKKOS_INLINE_FUNCTION ColourArray load(int source, int site, int component = 0) const {
    const int record = finder_.record(site, component);
    if (record < 0) return detail::to_array({});
    return detail::to_array(finder_.vectors.load(source, record));
  }

  KOKKOS_INLINE_FUNCTION void store(int source, int site, int component,
                                    const ColourArray& value) const
      requires(A == Access::read_write) {
    const int record = finder_.record(site, component);
    if (record >= 0) finder_.vectors.store(source, record, detail::from_array(value));
  }

 private:
  explicit FermionAccessor(const FermionField& field) : finder_(field.span()) {}
  friend FermionAccessor<Access::read> accessor(const FermionField& field);
  friend FermionAccessor<Access::read_write> accessor(FermionField& field);

  detail::SiteFinder finder_;
};

/// Links or momenta, as [row][column]. Stored momenta must be traceless and anti-Hermitian.
template <Access A>
class LinkAccessor {
 public:
  KOKKOS_INLINE_FUNCTION LinkArray load(int site, int mu) const {
    const ColourMatrix<double> m = matrices_(mu, box_.site(site));
    return {{detail::to_array(m[0]), detail::to_array(m[1]), detail::to_array(m[2])}};
  }

  KOKKOS_INLINE_FUNCTION void store(int site, int mu, const LinkArray& value) const
      requires(A == Access::read_write) {
    using detail::from_array;
    matrices_.store(mu, box_.site(site),
                    {{from_array(value[0]), from_array(value[1]), from_array(value[2])}});
  }

 private:
  explicit LinkAccessor(const detail::MatrixField& field)
      : box_(detail::halo_box(field)), matrices_(field) {}
  friend LinkAccessor<Access::read> accessor(const GaugeField& gauge);
  friend LinkAccessor<Access::read_write> accessor(GaugeField& gauge);
  friend LinkAccessor<Access::read> accessor(const MomentumField& momenta);
  friend LinkAccessor<Access::read_write> accessor(MomentumField& momenta);

  detail::HaloBox box_;
  detail::Matrices<double> matrices_;
};

// That of a const field cannot store, and a temporary field has none.

inline FermionAccessor<Access::read> accessor(const FermionField& field) {
  return FermionAccessor<Access::read>(field);
}
inline FermionAccessor<Access::read_write> accessor(FermionField& field) {
  return FermionAccessor<Access::read_write>(field);
}
inline LinkAccessor<Access::read> accessor(const GaugeField& gauge) {
  return LinkAccessor<Access::read>(gauge.links());
}
inline LinkAccessor<Access::read_write> accessor(GaugeField& gauge) {
  return LinkAccessor<Access::read_write>(gauge.links());
}
inline LinkAccessor<Access::read> accessor(const MomentumField& momenta) {
  return LinkAccessor<Access::read>(momenta.matrices());
}
inline LinkAccessor<Access::read_write> accessor(MomentumField& momenta) {
  return LinkAccessor<Access::read_write>(momenta.matrices());
}
void accessor(const FermionField&&) = delete;
void accessor(const GaugeField&&) = delete;
void accessor(const MomentumField&&) = delete;

}  // namespace plaqos
