#pragma once

#include <plaqos/core/detail/backend.hpp>

namespace plaqos::detail {

/// True only where MPI is known to send from and receive into the memory of a GPU. Local.
bool mpi_reads_gpu_memory();

/// The size to give a device buffer from which MPI sends `bytes`. CUDA shares memory with other
/// ranks in blocks of 2 MB, and Open MPI 4 can crash once small buffers have come and gone in one.
inline std::size_t in_whole_blocks(std::size_t bytes) {
  const std::size_t block = has_device_memory() ? 2 << 20 : 1;
  return (bytes + block - 1) / block * block;
}

}  // namespace plaqos::detail
