#pragma once

#include <plaqos/core/detail/bounds.hpp>
#include <plaqos/core/detail/geometry.hpp>

namespace plaqos {

namespace detail {

/// `no` is a promise that the lattice has no halo. As a constant, it removes the code for ghosts.
enum class Split { no, maybe };

/// x[mu]. With an index that is known only at run time, x would leave a GPU's registers.
PLAQOS_INLINE int pick(const Coordinates& x, int mu) {
  const int low = mu == 0 ? x[0] : x[1];
  const int high = mu == 2 ? x[2] : x[3];
  return mu < 2 ? low : high;
}

PLAQOS_INLINE int wrapped(int x, int extent) {
  return in_range(x, extent) ? x : (x % extent + extent) % extent;
}

}  // namespace detail

/// What a loop over sites gives its kernel, or a site some steps from there. It is good only inside
/// that call of the kernel.
class Site {
 public:
  /// `steps` sites further along direction mu, or back if negative. Only a halo can be read there.
  PLAQOS_INLINE Site step(int mu, int steps = 1) const {
    detail::check_bounds(detail::in_range(mu, 4), "plaqos: a direction must be 0, 1, 2 or 3\n");
    const int from = detail::pick(local_, mu);
    int to = from + steps;
    if (split_ == detail::Split::no || !geometry_->has_halo[mu]) {
      const int extent = geometry_->extent[mu];
      if (steps > 0 && to >= extent) to -= extent;
      if (steps < 0 && to < 0) to += extent;
      if (steps > 2 || steps < -2) to = detail::wrapped(to, extent);  // no lattice is shorter
    }
    Site next = *this;
    next.number_ += (to - from) * geometry_->stride[mu];
    PLAQOS_UNROLL
    for (int nu = 0; nu < 4; ++nu) {
      next.local_[nu] = nu == mu ? to : local_[nu];
      next.moved_[nu] += nu == mu ? steps : 0;
    }
    return next;
  }

  /// Global, and wrapped into the lattice.
  PLAQOS_INLINE int coordinate(int mu) const {
    return detail::wrapped(geometry_->origin[mu] + detail::pick(local_, mu),
                           geometry_->global_extent[mu]);
  }
  PLAQOS_INLINE Coordinates coordinates() const {
    return {coordinate(0), coordinate(1), coordinate(2), coordinate(3)};
  }

  /// 0 if x + y + z + t is even, else 1.
  PLAQOS_INLINE int parity() const { return geometry_->parity(local_); }

  /// How often the steps to this site went forward over the lattice's edge in direction mu, less
  /// how often they went back.
  PLAQOS_INLINE int crossings(int mu) const {
    const int x = geometry_->origin[mu] + detail::pick(start_, mu) + detail::pick(moved_, mu);
    const int extent = geometry_->global_extent[mu];
    return detail::in_range(x, extent) ? 0 : (x - detail::wrapped(x, extent)) / extent;
  }

  // The rest is not public.

  PLAQOS_INLINE Site(const detail::Geometry& geometry, int number,
                     detail::Split split = detail::Split::maybe)
      : geometry_(&geometry),
        split_(split),
        number_(number),
        start_(geometry.coordinates(number)),
        local_(start_) {}
  PLAQOS_INLINE Site(const detail::Geometry& geometry, const Coordinates& local,
                     detail::Split split = detail::Split::maybe)
      : geometry_(&geometry),
        split_(split),
        number_(geometry.lexicographic(local)),
        start_(local),
        local_(local) {}

  PLAQOS_INLINE const detail::Geometry& geometry() const { return *geometry_; }
  /// Coordinates in this rank's box, which they leave only in a direction with a halo.
  PLAQOS_INLINE const Coordinates& local() const { return local_; }
  /// The lexicographic number, if the site is in that box.
  PLAQOS_INLINE int number() const { return number_; }

  PLAQOS_INLINE bool is_ghost() const {
    bool inside = true;
    PLAQOS_UNROLL
    for (int mu = 0; mu < 4; ++mu) inside &= detail::in_range(local_[mu], geometry_->extent[mu]);
    return split_ == detail::Split::maybe && !inside;
  }

  PLAQOS_INLINE bool is_within(const Coordinates& depth) const {
    bool within = true;
    PLAQOS_UNROLL
    for (int mu = 0; mu < 4; ++mu) within &= moved_[mu] <= depth[mu] && moved_[mu] >= -depth[mu];
    return within;
  }

  /// For what has no halo. A step would be right on one rank and wrong on two, so it stops the
  /// program in every build; for the loop's own site the check compiles to nothing.
  PLAQOS_INLINE const Site& unmoved() const {
    if (!is_within({})) Kokkos::abort("plaqos: only a halo reaches another site: use with_halo\n");
    return *this;
  }

 private:
  const detail::Geometry* geometry_;
  detail::Split split_;
  int number_;
  Coordinates start_, local_, moved_{};
};

}  // namespace plaqos
