#include <cstdlib>
#include <plaqos/comm/detail/communicator.hpp>
#include <plaqos/comm/runtime.hpp>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/require.hpp>

namespace plaqos {

Runtime::Runtime(int& argc, char**& argv) {
  if (!detail::mpi_is_running()) {
    int finalized = 0;
    MPI_Finalized(&finalized);
    detail::require(finalized == 0, "MPI has been finalised and cannot start again");
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    owns_mpi_ = true;
  }
  if (!detail::kokkos_is_running()) {
    detail::start_kokkos();
    owns_kokkos_ = true;
  }
}

Runtime::~Runtime() {
  if (owns_kokkos_) detail::stop_kokkos();
  if (!owns_mpi_) return;
  if (std::uncaught_exceptions() == 0) {
    MPI_Finalize();
    return;
  }
  // MPI_Finalize waits for all ranks, and the exception may be this one's alone. It must reach its
  // handler first; a failing exit without MPI_Finalize then ends the whole job.
  on_exit(
      [](int status, void* /*argument*/) {
        if (status == 0 && detail::mpi_is_running()) MPI_Finalize();
      },
      nullptr);
}

}  // namespace plaqos
