#pragma once

#include <cstdint>
#include <plaqos/core/detail/divisor.hpp>
#include <plaqos/core/types.hpp>
#include <span>

namespace plaqos::detail {

/// Every run of sites in memory is padded to a multiple of this, the widest tile of any back end.
inline constexpr int site_padding = 32;

constexpr std::int64_t padded(std::int64_t sites) {
  return (sites + site_padding - 1) / site_padding * site_padding;
}

constexpr std::int64_t volume_of(const Coordinates& extents) {
  return std::int64_t{extents[0]} * extents[1] * extents[2] * extents[3];
}

/// Parities are 0 (even) and 1 (odd) in index arithmetic.
constexpr int parity_of(Sites sites) { return sites == Sites::odd ? 1 : 0; }
constexpr Sites sites_of(int parity) { return parity == 0 ? Sites::even : Sites::odd; }
constexpr Sites opposite(Sites sites) {
  return sites == Sites::all ? Sites::all : sites_of(1 - parity_of(sites));
}

/// The single parities that `sites` covers.
inline std::span<const Sites> parities_in(Sites sites) {
  static constexpr std::array both{Sites::even, Sites::odd};
  return std::span(both).subspan(parity_of(sites), sites == Sites::all ? 2 : 1);
}

/// One rank's box of the lattice. Coordinates are local unless named global.
///
/// A site's *lexicographic* number runs with x fastest. Its *index* among the sites of its parity
/// is half of that. To find a site from its index the local x extent must be even; the others may
/// be anything. A coarse level with an odd global extent has no parities: there `parts` is 1.
struct Geometry {
  Coordinates global_extent;
  Coordinates extent;
  Coordinates origin;
  Coordinates stride;
  std::array<bool, 4> has_halo;
  int volume;
  std::array<Divisor, 3> by_extent;

  Geometry() = default;
  Geometry(const Coordinates& global, const Coordinates& local, const Coordinates& first_site,
           const std::array<bool, 4>& halos)
      : global_extent(global),
        extent(local),
        origin(first_site),
        stride{1, local[0], local[0] * local[1], local[0] * local[1] * local[2]},
        has_halo(halos),
        volume(stride[3] * local[3]),
        by_extent{Divisor(local[0]), Divisor(local[1]), Divisor(local[2])} {}

  PLAQOS_INLINE int half_volume() const { return volume / 2; }
  PLAQOS_INLINE int padded_half_volume() const { return static_cast<int>(padded(volume / 2)); }
  PLAQOS_INLINE bool any_halo() const {
    return has_halo[0] || has_halo[1] || has_halo[2] || has_halo[3];
  }

  PLAQOS_INLINE int lexicographic(const Coordinates& x) const {
    return x[0] + stride[1] * x[1] + stride[2] * x[2] + stride[3] * x[3];
  }
  PLAQOS_INLINE static int index_of(int lexicographic_number, int parts = 2) {
    return lexicographic_number >> (parts - 1);
  }
  PLAQOS_INLINE int index(const Coordinates& x, int parts = 2) const {
    return index_of(lexicographic(x), parts);
  }
  /// The index of the site `steps` from x along `mu`, which must lie in the box.
  PLAQOS_INLINE int index_along(const Coordinates& x, int mu, int steps) const {
    return index_of(lexicographic(x) + steps * stride[mu]);
  }
  /// The sites of one parity in an xy plane and in a time slice, whose indices follow each other.
  PLAQOS_INLINE int half_plane() const { return stride[2] / 2; }
  PLAQOS_INLINE int half_slice() const { return stride[3] / 2; }
  PLAQOS_INLINE int parity(const Coordinates& x) const {
    return (x[0] + x[1] + x[2] + x[3] + origin[0] + origin[1] + origin[2] + origin[3]) & 1;
  }

  PLAQOS_INLINE int part(const Coordinates& x, int parts) const {
    return parts == 2 ? parity(x) : 0;
  }

  /// The place of x in a field that has the even sites, their padding, and then the odd ones.
  PLAQOS_INLINE int even_odd_index(const Coordinates& x) const {
    return parity(x) * padded_half_volume() + index(x);
  }

  PLAQOS_INLINE Coordinates coordinates(int lexicographic_number) const {
    auto rest = static_cast<unsigned>(lexicographic_number);
    Coordinates x;
    PLAQOS_UNROLL
    for (int mu = 0; mu < 3; ++mu) x[mu] = static_cast<int>(by_extent[mu].divide(rest));
    x[3] = static_cast<int>(rest);
    return x;
  }
  PLAQOS_INLINE Coordinates coordinates(int site_parity, int site_index) const {
    Coordinates x = coordinates(2 * site_index);
    x[0] += parity(x) ^ site_parity;
    return x;
  }

  PLAQOS_INLINE Coordinates to_global(const Coordinates& x) const {
    return {x[0] + origin[0], x[1] + origin[1], x[2] + origin[2], x[3] + origin[3]};
  }
  PLAQOS_INLINE std::int64_t global_lexicographic(const Coordinates& x) const {
    return global_number(to_global(x));
  }
  PLAQOS_INLINE std::int64_t global_number(const Coordinates& g) const {
    return g[0] + global_extent[0] *
                      (g[1] + global_extent[1] * (g[2] + std::int64_t{global_extent[2]} * g[3]));
  }

  /// The lexicographic number of x in its layer across direction `mu`, and its index there.
  PLAQOS_INLINE int face_number(const Coordinates& x, int mu) const {
    int number = 0;
    PLAQOS_UNROLL
    for (int nu = 3; nu >= 0; --nu) {
      if (nu != mu) number = number * extent[nu] + x[nu];
    }
    return number;
  }
  PLAQOS_INLINE int face_index(const Coordinates& x, int mu, int parts = 2) const {
    return index_of(face_number(x, mu), parts);
  }
};

/// The staggered phase: eta_t = 1, eta_x = (-1)^t, eta_y = (-1)^(t+x), eta_z = (-1)^(t+x+y).
PLAQOS_INLINE int staggered_sign(const Coordinates& global, int mu) {
  const int exponent =
      (mu < 3 ? global[3] : 0) + (mu == 1 || mu == 2 ? global[0] : 0) + (mu == 2 ? global[1] : 0);
  return 1 - 2 * (exponent & 1);
}

}  // namespace plaqos::detail
