#include <plaqos/comm/detail/communicator.hpp>
#include <plaqos/comm/runtime.hpp>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/require.hpp>

namespace plaqos {
namespace {

int rank_on_node() {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int rank = 0;
  MPI_Comm_rank(node, &rank);
  MPI_Comm_free(&node);
  return rank;
}

}  // namespace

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
    detail::start_kokkos(rank_on_node());
    owns_kokkos_ = true;
  }
}

Runtime::~Runtime() {
  if (owns_kokkos_) detail::stop_kokkos();
  if (owns_mpi_) MPI_Finalize();
}

}  // namespace plaqos
