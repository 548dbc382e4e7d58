#pragma once

#include <Kokkos_Core.hpp>
#include <memory>

// Everything that differs between Kokkos 3.4 and later versions.

namespace plaqos::detail {

using Space = Kokkos::DefaultExecutionSpace;

#if KOKKOS_VERSION >= 40000

using PinnedSpace = Kokkos::SharedHostPinnedSpace;

inline void fence(const Space& space, const char* reason) { space.fence(reason); }

inline bool same_instance(const Space& a, const Space& b) { return a == b; }

#else

#if defined(KOKKOS_ENABLE_CUDA)
#error "The CUDA build of Plaqos needs Kokkos 4.7 or newer"
#endif

using PinnedSpace = Kokkos::HostSpace;

inline void fence(const Space& space, const char* /*reason*/) { space.fence(); }

inline bool same_instance(const Space& /*a*/, const Space& /*b*/) { return true; }

#endif

/// Shares a Kokkos object. Destroying one after Kokkos has ended would abort, so it is then left
/// for the system to take back.
template <class T>
std::shared_ptr<T> share_while_kokkos_runs(T object) {
  return {new T(std::move(object)), [](T* held) {
            if (Kokkos::is_initialized()) delete held;
          }};
}

}  // namespace plaqos::detail
