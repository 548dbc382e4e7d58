#pragma once

#include <plaqos/core/spin.hpp>
#include <plaqos/fields/detail/ghost_values.hpp>
#include <plaqos/fields/detail/site_finder.hpp>
#include <plaqos/fields/fermion_field.hpp>

namespace plaqos {

/// The factor that a quark field takes on the steps to a site, from the edges that they cross.
class BoundaryFactor {
 public:
  /// Throws unless all ranks pass the same phases, of modulus 1.
  BoundaryFactor(const Lattice& lattice, const BoundaryPhases& boundary);

  PLAQOS_INLINE Complex<double> operator()(const Site& x) const {
    Complex<double> factor{1, 0};
    PLAQOS_UNROLL
    for (int mu = 0; mu < 4; ++mu) {
      const int crossings = x.crossings(mu);
      for (int k = 0; k < crossings; ++k) factor *= phases_[mu];
      for (int k = 0; k > crossings; --k) factor *= conj(phases_[mu]);
    }
    return factor;
  }

 private:
  std::array<Complex<double>, 4> phases_{};
};

/// A `Halo` of a fermion field in any precision. What it reads across an edge of the lattice has
/// the boundary's phase. A site that the field does not cover reads as zero.
class FermionHalo {
 public:
  /// The component is 0, the spin, or 4 * flavour + spin.
  PLAQOS_INLINE ColourVector<double> operator()(const Site& x, int source = 0,
                                                int component = 0) const {
    return boundary_(x) * periodic(x, source, component);
  }

  PLAQOS_INLINE Spinor<double> spinor(const Site& x, int source = 0, int flavour = 0) const {
    Spinor<double> v;
    PLAQOS_UNROLL
    for (int spin = 0; spin < 4; ++spin) v[spin] = periodic(x, source, 4 * flavour + spin);
    return boundary_(x) * v;
  }

  /// What `with_halo` makes.
  FermionHalo(const FermionField& field, const Depth& depth, const BoundaryPhases& boundary,
              Fetch when);

 private:
  PLAQOS_INLINE ColourVector<double> periodic(const Site& x, int source, int component) const {
    ghosts_.check_reach(x);
    field_.check_vector(source, component);
    if (!x.is_ghost()) return field_.load(x.local(), source, component);
    const int k = source * field_.components + component;
    return ghosts_.at<ColourVector<double>>(x, k, field_.sources * field_.components).load();
  }

  detail::SiteFinder field_;
  BoundaryFactor boundary_;
  detail::GhostValues ghosts_;
};

/// The boundary has the meaning and the default that it has for the operators.
inline FermionHalo with_halo(const FermionField& field, const Depth& depth,
                             const BoundaryPhases& boundary = antiperiodic_time,
                             Fetch when = Fetch::each_loop) {
  return {field, depth, boundary, when};
}

}  // namespace plaqos
