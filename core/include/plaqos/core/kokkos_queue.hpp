#pragma once

#include <Kokkos_Core.hpp>
#include <plaqos/core/detail/kokkos_version.hpp>
#include <plaqos/core/queue.hpp>

namespace plaqos {

namespace detail {
struct QueueState {
  Kokkos::DefaultExecutionSpace space;
};
}  // namespace detail

/// A queue on the caller's instance, for `LatticeOptions::queue`.
inline Queue queue_on(const Kokkos::DefaultExecutionSpace& space) {
  return Queue(detail::share_while_kokkos_runs(detail::QueueState{space}));
}

}  // namespace plaqos
