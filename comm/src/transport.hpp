#pragma once

namespace plaqos::detail {

/// True only where MPI is known to send from and receive into the memory of a GPU. Local.
bool mpi_reads_gpu_memory();

}  // namespace plaqos::detail
