#pragma once

#include <plaqos/comm/detail/lattice_state.hpp>

namespace plaqos::detail {

/// The device memory that every rank can still take at once. Ranks on one GPU, or on the CPUs of
/// one node, divide what is free there.
double free_bytes(const LatticeState& lattice);

/// Has `group`, which is on some of the ranks of `whole`, divide memory with all of those.
/// Collective over `whole`.
void divide_memory_as(const LatticeState& group, const LatticeState& whole);

}  // namespace plaqos::detail
