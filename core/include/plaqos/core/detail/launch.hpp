#pragma once

#include <plaqos/core/detail/kokkos_version.hpp>
#include <plaqos/core/kokkos_queue.hpp>

namespace plaqos::detail {

/// Has the functor passed as a kernel argument. Kokkos would otherwise send one of over 512 bytes
/// through constant memory, and wait for the previous such kernel first.
template <class Policy>
auto light_weight(const Policy& policy) {
  return Kokkos::Experimental::require(policy,
                                       Kokkos::Experimental::WorkItemProperty::HintLightWeight);
}

/// Runs `kernel(thread)` for each thread below `threads`. On a GPU a block has at most `Threads`
/// threads, and registers are limited so that `Blocks` of them fit a multiprocessor.
template <unsigned Threads = 256, unsigned Blocks = 1, class Kernel>
void launch(const Queue& queue, const char* label, int threads, const Kernel& kernel) {
  using Policy =
      Kokkos::RangePolicy<Space, Kokkos::IndexType<int>, Kokkos::LaunchBounds<Threads, Blocks>>;
  Kokkos::parallel_for(label, light_weight(Policy(queue.state().space, 0, threads)), kernel);
}

}  // namespace plaqos::detail
