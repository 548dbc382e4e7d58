#include "transport.hpp"

#include <mpi.h>

#include <cstdint>
#include <optional>

#if defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

namespace plaqos::detail {
namespace {

/// A switch of the MPI library, as this run has it; empty if there is none of that name.
[[maybe_unused]] std::optional<bool> control_variable(const char* name) {
  int level = 0;
  MPI_Query_thread(&level);
  if (MPI_T_init_thread(level, &level) != MPI_SUCCESS) return std::nullopt;
  std::optional<bool> is_on;
  int index = 0;
  int count = 0;
  MPI_T_cvar_handle handle{};
  if (MPI_T_cvar_get_index(name, &index) == MPI_SUCCESS &&
      MPI_T_cvar_handle_alloc(index, nullptr, &handle, &count) == MPI_SUCCESS) {
    std::uint64_t value = 0;  // holds a bool or an int
    if (MPI_T_cvar_read(handle, &value) == MPI_SUCCESS) is_on = value != 0;
    MPI_T_cvar_handle_free(&handle);
  }
  MPI_T_finalize();
  return is_on;
}

}  // namespace

bool mpi_reads_gpu_memory() {
#if defined(MPIX_CUDA_AWARE_SUPPORT)
  // Open MPI 4 answers for its build, though the support may be switched off in this run.
  return MPIX_Query_cuda_support() == 1 &&
         (OMPI_MAJOR_VERSION > 4 || control_variable("opal_cuda_support").value_or(false));
#elif defined(MPIX_GPU_SUPPORT_CUDA)
  // MPICH 3.4 asserts in MPIX_Query_cuda_support.
  int supported = 0;
  return MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &supported) == MPI_SUCCESS && supported != 0;
#else
  return false;
#endif
}

}  // namespace plaqos::detail
