#pragma once

#include <plaqos/comm/detail/lattice_state.hpp>

namespace plaqos::detail {

/// Combines over the ranks the `values`, in pinned memory, that the kernels queued so far write.
/// What `meanwhile` queues runs during the sum and the host's wait for it; it may not communicate.
void combine_queued(const LatticeState& lattice, Combine how, std::span<double> values,
                    const std::function<void()>& meanwhile = {});

}  // namespace plaqos::detail
