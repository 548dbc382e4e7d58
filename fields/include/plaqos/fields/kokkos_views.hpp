#pragma once

#include <Kokkos_Core.hpp>
#include <plaqos/fields/detail/strided_array.hpp>

// Copies between fields and the caller's Views of this rank's sites. The axes of a View are
//
//   staggered        (source, site, colour)
//   wilson           (source, site, spin, colour)
//   wilson_doublet   (source, site, flavour, spin, colour)
//   links, momenta   (site, mu, row, column)
//
// in any layout. An axis of length 1 may be left out. With lexicographic numbering, four axes
// (t, z, y, x) may stand for the site. For a field on one parity the site axis may hold that parity
// alone; if it holds both, the other is ignored on import and comes out zero on export.
//
// The calls are collective, and throw if a View's extents do not fit. A View that kernels can reach
// is copied by a kernel on the lattice's queue. If the host can reach a View, the copy has ended
// when the call returns; otherwise it is only queued, like `Kokkos::deep_copy` on an instance.

namespace plaqos {

namespace detail {

template <class T, class Real>
concept ComplexOf = std::same_as<T, Kokkos::complex<Real>> || std::same_as<T, std::complex<Real>>;

template <class Space, class View>
concept Reaches = bool(Kokkos::SpaceAccessibility<Space, typename View::memory_space>::accessible);

}  // namespace detail

/// A `Kokkos::View` of `Kokkos::complex` or `std::complex`, in double or single precision.
template <class View>
concept ComplexView = Kokkos::is_view<View>::value &&
    (detail::ComplexOf<typename View::non_const_value_type, double> ||
     detail::ComplexOf<typename View::non_const_value_type,
                       float>)&&(detail::Reaches<Kokkos::DefaultExecutionSpace, View> ||
                                 detail::Reaches<Kokkos::HostSpace, View>);

template <class View>
concept WritableComplexView = ComplexView<View> && !std::is_const_v<typename View::value_type>;

namespace detail {

template <ComplexView View>
StridedArray strided(const View& view, SiteNumbering numbering) {
  using Value = typename View::non_const_value_type;
  StridedArray array{const_cast<Value*>(view.data()),
                     ComplexOf<Value, double> ? Precision::float64 : Precision::float32,
                     !Reaches<Kokkos::DefaultExecutionSpace, View> ? Memory::host
                     : Reaches<Kokkos::HostSpace, View>            ? Memory::pinned
                                                                   : Memory::device,
                     numbering,
                     {}};
  for (int axis = 0; axis < static_cast<int>(View::rank); ++axis) {
    array.axes.push_back({static_cast<std::int64_t>(view.extent(axis)),
                          static_cast<std::int64_t>(view.stride(axis))});
  }
  return array;
}

}  // namespace detail

/// `basis` is that of the View's spinors. A staggered field has none, and refuses any other.
void import_view(FermionField& field, const ComplexView auto& view,
                 SiteNumbering numbering = SiteNumbering::lexicographic,
                 GammaBasis basis = GammaBasis::chiral) {
  detail::import_array(field, detail::strided(view, numbering), basis);
}

void export_view(const WritableComplexView auto& view, const FermionField& field,
                 SiteNumbering numbering = SiteNumbering::lexicographic,
                 GammaBasis basis = GammaBasis::chiral) {
  detail::export_array(detail::strided(view, numbering), field, basis);
}

/// Links are taken as they are. Those from single precision compress only after `reunitarise`.
void import_view(GaugeField& gauge, const ComplexView auto& view,
                 SiteNumbering numbering = SiteNumbering::lexicographic) {
  detail::import_array(gauge, detail::strided(view, numbering));
}

void export_view(const WritableComplexView auto& view, const GaugeField& gauge,
                 SiteNumbering numbering = SiteNumbering::lexicographic) {
  detail::export_array(detail::strided(view, numbering), gauge.links());
}

/// Throws, and changes nothing, unless each matrix is finite, traceless and anti-Hermitian.
void import_view(MomentumField& momenta, const ComplexView auto& view,
                 SiteNumbering numbering = SiteNumbering::lexicographic) {
  detail::import_array(momenta, detail::strided(view, numbering));
}

void export_view(const WritableComplexView auto& view, const MomentumField& momenta,
                 SiteNumbering numbering = SiteNumbering::lexicographic) {
  detail::export_array(detail::strided(view, numbering), momenta.matrices());
}

}  // namespace plaqos
