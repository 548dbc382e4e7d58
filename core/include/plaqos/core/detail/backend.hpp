#pragma once

#include <cstddef>
#include <plaqos/core/queue.hpp>
#include <string>

// What code that does not include Kokkos needs to know of it.

namespace plaqos::detail {

bool kokkos_is_running();
/// Starts Kokkos, on the GPU that belongs to this rank of its node.
void start_kokkos(int rank_on_node);
void stop_kokkos();

bool runs_on_gpu();

/// The execution space and, for a GPU, its model.
std::string backend_name();

/// The size of the last cache in front of device memory.
std::size_t cache_bytes(const Queue& queue);

/// On a GPU a second stream, whose copies run beside the kernels of `queue`; else `queue` itself.
Queue side_queue(const Queue& queue);

}  // namespace plaqos::detail
