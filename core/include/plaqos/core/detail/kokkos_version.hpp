#pragma once

#include <Kokkos_Core.hpp>

// Everything that differs between Kokkos 3.4 and 4.x.

namespace plaqos::detail {

using Space = Kokkos::DefaultExecutionSpace;

#if KOKKOS_VERSION >= 40000

using PinnedSpace = Kokkos::SharedHostPinnedSpace;

inline void fence(const Space& space, const char* reason) { space.fence(reason); }

inline void initialize_kokkos(int rank_on_node) {
  Kokkos::InitializationSettings settings;
  const int devices = Kokkos::num_devices();
  if (devices > 0) settings.set_device_id(rank_on_node % devices);
  Kokkos::initialize(settings);
}

inline bool same_instance(const Space& a, const Space& b) { return a == b; }

#else

#if defined(KOKKOS_ENABLE_CUDA)
#error "The CUDA build of Plaqos needs Kokkos 4.7 or newer"
#endif

using PinnedSpace = Kokkos::HostSpace;

inline void fence(const Space& space, const char* /*reason*/) { space.fence(); }

inline void initialize_kokkos(int /*rank_on_node*/) { Kokkos::initialize(); }

inline bool same_instance(const Space& /*a*/, const Space& /*b*/) { return true; }

#endif

}  // namespace plaqos::detail
