#pragma once

#include <Kokkos_Core.hpp>
#include <plaqos/core/detail/portable.hpp>

namespace plaqos::detail {

/// Stops the program with `message`, in a build where Kokkos checks the indices of its Views.
PLAQOS_INLINE void check_bounds([[maybe_unused]] bool inside,
                                [[maybe_unused]] const char* message) {
#if defined(KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK)
  if (!inside) Kokkos::abort(message);
#endif
}

PLAQOS_INLINE bool in_range(int index, int size) {
  return static_cast<unsigned>(index) < static_cast<unsigned>(size);
}

PLAQOS_INLINE void check_site(int site, int volume) {
  check_bounds(in_range(site, volume),
               "plaqos: a site is not this rank's, as when site_at gives -1: use with_halo\n");
}

}  // namespace plaqos::detail
