#pragma once

#include <plaqos/comm/detail/lattice_state.hpp>

namespace plaqos::detail {

/// Combines over the ranks the `values`, in pinned memory, that the kernels queued so far write.
/// What `meanwhile` queues runs during the sum and the host's wait for it. It may exchange halos,
/// which then travel with the sum, but may not sum.
void combine_queued(const LatticeState& lattice, Combine how, std::span<double> values,
                    const std::function<void()>& meanwhile = {});

/// For an exchange that is about to send: starts the sum whose `meanwhile` it is part of, if any.
void start_queued_sum(const LatticeState& lattice);

}  // namespace plaqos::detail
