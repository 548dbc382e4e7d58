#pragma once

#include <Kokkos_Core.hpp>
#include <plaqos/core/kokkos_queue.hpp>
#include <plaqos/core/spin.hpp>
#include <plaqos/fields/detail/site_finder.hpp>
#include <plaqos/fields/fermion_field.hpp>
#include <plaqos/fields/field.hpp>
#include <plaqos/fields/momentum_field.hpp>

// How the caller's own kernels read and write fields in place. A `site` is the number of one of
// this rank's sites, with x running fastest, then y, z and t. The loops of <plaqos/kernels.hpp>
// give a `Site` instead. Nothing here is collective, and indices are checked where Kokkos checks
// bounds.
//
// An accessor keeps its field's memory alive, and shows the field until that is assigned to.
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

  PLAQOS_INLINE Coordinates coordinates(int site) const {
    detail::check_site(site, geometry_.volume);
    return geometry_.to_global(geometry_.coordinates(site));
  }

  /// Coordinates wrap around the whole lattice. -1 if the site is another rank's: neighbours need
  /// `with_halo`.
  PLAQOS_INLINE int site_at(Coordinates x) const {
    for (int mu = 0; mu < 4; ++mu) {
      x[mu] = detail::wrapped(x[mu], geometry_.global_extent[mu]) - geometry_.origin[mu];
      if (x[mu] < 0 || x[mu] >= geometry_.extent[mu]) return -1;
    }
    return geometry_.lexicographic(x);
  }

 private:
  detail::Geometry geometry_;
};

namespace detail {

PLAQOS_INLINE ColourArray to_array(const ColourVector<double>& v) {
  return {{{v[0].re, v[0].im}, {v[1].re, v[1].im}, {v[2].re, v[2].im}}};
}

PLAQOS_INLINE ColourVector<double> from_array(const ColourArray& a) {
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
  PLAQOS_INLINE ColourArray load(int source, int site, int component = 0) const {
    return detail::to_array(finder_.load(local(site), source, component));
  }

  PLAQOS_INLINE void store(int source, int site, int component, const ColourArray& value) const
      requires(A == Access::read_write) {
    finder_.store(local(site), source, component, detail::from_array(value));
  }

  PLAQOS_INLINE ColourVector<double> operator()(const Site& x, int source = 0,
                                                int component = 0) const {
    return finder_.load(x.unmoved().local(), source, component);
  }
  PLAQOS_INLINE Spinor<double> spinor(const Site& x, int source = 0, int flavour = 0) const {
    const auto spin = [&](int k) { return (*this)(x, source, 4 * flavour + k); };
    return {{spin(0), spin(1), spin(2), spin(3)}};
  }

  PLAQOS_INLINE void store(const Site& x, int source, int component,
                           const ColourVector<double>& v) const requires(A == Access::read_write) {
    finder_.store(x.unmoved().local(), source, component, v);
  }
  PLAQOS_INLINE void store_spinor(const Site& x, int source, int flavour,
                                  const Spinor<double>& v) const requires(A == Access::read_write) {
    PLAQOS_UNROLL
    for (int spin = 0; spin < 4; ++spin) store(x, source, 4 * flavour + spin, v[spin]);
  }

 private:
  PLAQOS_INLINE Coordinates local(int site) const {
    detail::check_site(site, finder_.geometry.volume);
    return finder_.geometry.coordinates(site);
  }

  explicit FermionAccessor(const FermionField& field)
      : finder_(field.span()), memory_(field.buffer()) {}
  friend FermionAccessor<Access::read> accessor(const FermionField& field);
  friend FermionAccessor<Access::read_write> accessor(FermionField& field);

  detail::SiteFinder finder_;
  detail::HostOnly<detail::Buffer> memory_;
};

/// Links or momenta, as [row][column]. Stored momenta must be traceless and anti-Hermitian.
template <Access A>
class LinkAccessor {
 public:
  PLAQOS_INLINE LinkArray load(int site, int mu) const {
    const ColourMatrix<double> m = matrices_.load(site, mu);
    return {{detail::to_array(m[0]), detail::to_array(m[1]), detail::to_array(m[2])}};
  }

  PLAQOS_INLINE void store(int site, int mu, const LinkArray& value) const
      requires(A == Access::read_write) {
    using detail::from_array;
    matrices_.store(site, mu, {{from_array(value[0]), from_array(value[1]), from_array(value[2])}});
  }

  PLAQOS_INLINE ColourMatrix<double> operator()(const Site& x, int mu) const {
    return matrices_(x, mu);
  }
  PLAQOS_INLINE void store(const Site& x, int mu, const ColourMatrix<double>& m) const
      requires(A == Access::read_write) {
    matrices_.store(x, mu, m);
  }

 private:
  explicit LinkAccessor(const detail::MatrixField& field) : matrices_(field) {}
  friend LinkAccessor<Access::read> accessor(const GaugeField& gauge);
  friend LinkAccessor<Access::read_write> accessor(GaugeField& gauge);
  friend LinkAccessor<Access::read> accessor(const MomentumField& momenta);
  friend LinkAccessor<Access::read_write> accessor(MomentumField& momenta);

  Field<ColourMatrix<double>> matrices_;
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
