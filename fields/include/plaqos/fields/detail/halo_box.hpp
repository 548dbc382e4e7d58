#pragma once

#include <plaqos/core/detail/geometry.hpp>

namespace plaqos::detail {

/// Numbers the sites of a MatrixField: the local box, grown by one layer wherever there is a halo.
struct HaloBox {
  /// What to add to a site's number to step along one direction. Steps along different directions
  /// add up, which reaches the corners.
  struct Steps {
    int up, down;
  };

  Geometry geometry;
  Coordinates extent{};
  Coordinates stride{};
  int volume = 1;

  explicit HaloBox(const Geometry& local) : geometry(local) {
    for (int mu = 0; mu < 4; ++mu) {
      extent[mu] = local.extent[mu] + (local.has_halo[mu] ? 2 : 0);
      stride[mu] = volume;
      volume *= extent[mu];
    }
  }

  PLAQOS_INLINE int site(const Coordinates& x) const {
    int number = 0;
    PLAQOS_UNROLL
    for (int mu = 0; mu < 4; ++mu) number += (x[mu] + (geometry.has_halo[mu] ? 1 : 0)) * stride[mu];
    return number;
  }
  PLAQOS_INLINE int site(int lexicographic) const {
    return geometry.any_halo() ? site(geometry.coordinates(lexicographic)) : lexicographic;
  }

  PLAQOS_INLINE Steps steps(int lexicographic, int mu) const {
    if (geometry.has_halo[mu]) return {stride[mu], -stride[mu]};
    const unsigned x = static_cast<unsigned>(lexicographic) / geometry.stride[mu] % extent[mu];
    const unsigned last = extent[mu] - 1;
    const int across = static_cast<int>(last) * stride[mu];
    return {x == last ? -across : stride[mu], x == 0 ? across : -stride[mu]};
  }
};

}  // namespace plaqos::detail
