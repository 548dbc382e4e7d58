#pragma once

#include <plaqos/comm/detail/lattice_state.hpp>

namespace plaqos::detail {

/// The device memory that every rank can still take at once. Ranks on one GPU, or on the CPUs of
/// one node, divide what is free there.
double free_bytes(const LatticeState& lattice);

}  // namespace plaqos::detail
