#pragma once

namespace plaqos {

/// Starts whichever of MPI and Kokkos is not running yet, and stops the same ones when it ends.
/// It is not collective beyond MPI_Init and MPI_Finalize. Kokkos chooses the GPU: that of
/// KOKKOS_DEVICE_ID if set, and else by the rank on the node that the launcher states.
///
/// Create it before every other Plaqos object: one that outlives it can only be destroyed. A
/// program that starts MPI and Kokkos itself does not need one.
class Runtime {
 public:
  Runtime(int& argc, char**& argv);
  ~Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

 private:
  bool owns_mpi_ = false;
  bool owns_kokkos_ = false;
};

}  // namespace plaqos
