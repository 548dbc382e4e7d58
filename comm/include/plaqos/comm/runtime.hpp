#pragma once

namespace plaqos {

/// Starts whichever of MPI and Kokkos is not running yet, and stops the same ones when it ends.
/// Where it starts Kokkos, rank r of a node takes GPU r, modulo the number of GPUs.
///
/// Create it before, and so destroy it after, every other Plaqos object. A program that starts MPI
/// and Kokkos itself does not need one.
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
