#pragma once

#include <plaqos/core/detail/host_only.hpp>
#include <plaqos/core/site.hpp>
#include <plaqos/fields/detail/box_ghosts.hpp>
#include <plaqos/fields/detail/site_values.hpp>

namespace plaqos::detail {

/// What a halo holds of its ghosts, in a form that a kernel can capture.
class GhostValues {
 public:
  explicit GhostValues(const std::shared_ptr<const BoxGhosts>& ghosts)
      : places_(ghosts->places()), owner_(ghosts) {}

  /// It goes by the steps taken and not by the site reached, and so stops on every grid alike.
  PLAQOS_INLINE void check_reach(const Site& x) const {
    check_bounds(x.is_within(places_.depth),
                 "plaqos: a kernel reads beyond the depth of its halo\n");
  }

  /// Value k of the `count` at a ghost site.
  template <class T>
  PLAQOS_INLINE TiledValue<T> at(const Site& x, int k, int count) const {
    int place = 0;
    PLAQOS_UNROLL
    for (int mu = 0; mu < 4; ++mu) place += x.local()[mu] * places_.stride[mu];
    return {places_.data, site_record(places_.numbers[place], k, count)};
  }

 private:
  GhostPlaces places_;
  HostOnly<std::shared_ptr<const BoxGhosts>> owner_;
};

}  // namespace plaqos::detail
