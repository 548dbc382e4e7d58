#pragma once

#include <plaqos/fields/detail/ghost_values.hpp>
#include <plaqos/fields/field.hpp>
#include <plaqos/fields/momentum_field.hpp>

namespace plaqos {

/// Reads a field at a kernel's site and around it, on any rank grid. It reads this rank's sites in
/// place and owns copies of the others', and it keeps the field's memory alive. Kernels capture it
/// by value. The field is periodic.
template <PlainType T>
class Halo {
 public:
  PLAQOS_INLINE T operator()(const Site& x, int k = 0) const { return at(x, k).load(); }

  PLAQOS_INLINE int count() const { return values_.count; }

  // Not public, like everything that names `detail`.
  Halo(const detail::SiteArray& field, const Depth& depth, Fetch when)
      : values_(field), ghosts_(detail::ghosts_of(field, depth, when)) {}
  Halo(const detail::MatrixHalo& halo) : values_(halo.field), ghosts_(halo.ghosts) {}
  PLAQOS_INLINE detail::TiledValue<T> at(const Site& x, int k) const {
    ghosts_.check_reach(x);
    values_.check_value(k);
    return x.is_ghost() ? ghosts_.at<T>(x, k, values_.count) : values_.at<T>(x.number(), k);
  }

 private:
  detail::SiteValues values_;
  detail::GhostValues ghosts_;
};

/// `u(x, mu)` is the matrix on the link from x to x + mu.
using LinkHalo = Halo<ColourMatrix<double>>;

// Collective. On a lattice without halos these neither copy nor take device memory.

template <PlainType T>
Halo<T> with_halo(const Field<T>& field, const Depth& depth, Fetch when = Fetch::each_loop) {
  return {field.array(), depth, when};
}

inline LinkHalo with_halo(const GaugeField& gauge, const Depth& depth,
                          Fetch when = Fetch::each_loop) {
  return {gauge.links(), depth, when};
}

inline LinkHalo with_halo(const MomentumField& momenta, const Depth& depth,
                          Fetch when = Fetch::each_loop) {
  return {momenta.matrices(), depth, when};
}

}  // namespace plaqos
