// Preloaded into an MPI program, this does harm through the profiling interface.
//
//   FAULT_IN_MESSAGE=N   rank 1's Nth halo message, from 1, is shifted by a number
//   FAULT_BYTES=B        only messages of B bytes are counted; without N, all of them are shifted
//   FAULT_IN_SUM=N       rank 1 adds a wrong term to its Nth global sum
//   NODES=N              ranks seem to be dealt to N nodes in turn
//
// At the end, rank 1 says on standard error how many messages and sums it has counted.

#include <mpi.h>

#include <cstdio>
#include <cstdlib>

namespace {

long messages = 0, sums = 0;

long setting(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtol(text, nullptr, 10) : 0;
}

int own_rank() {
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

void see_sum(const void* terms, void* result, MPI_Datatype type, MPI_Op how) {
  if (own_rank() != 1 || terms != MPI_IN_PLACE || type != MPI_DOUBLE || how != MPI_SUM) return;
  double& first = *static_cast<double*>(result);
  if (++sums == setting("FAULT_IN_SUM")) first = 1.5 * first + 1e-3;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own names
int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request* request) {
  const long chosen = setting("FAULT_IN_MESSAGE"), bytes = setting("FAULT_BYTES");
  const bool counts = own_rank() == 1 && type == MPI_BYTE && (bytes == 0 || count == bytes);
  const bool is_hit = counts && (++messages == chosen || (chosen == 0 && bytes > 0));
  // The bytes themselves may be on a GPU.
  const int shift = is_hit && count > 8 ? 8 : 0;
  return PMPI_Isend(static_cast<const char*>(data) + shift, count - shift, type, to, tag, comm,
                    request);
}

int MPI_Allreduce(const void* terms, void* result, int count, MPI_Datatype type, MPI_Op how,
                  MPI_Comm comm) {
  see_sum(terms, result, type, how);
  return PMPI_Allreduce(terms, result, count, type, how, comm);
}

int MPI_Iallreduce(const void* terms, void* result, int count, MPI_Datatype type, MPI_Op how,
                   MPI_Comm comm, MPI_Request* request) {
  see_sum(terms, result, type, how);
  return PMPI_Iallreduce(terms, result, count, type, how, comm, request);
}

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm* part) {
  const auto nodes = static_cast<int>(setting("NODES"));
  if (nodes == 0) return PMPI_Comm_split_type(comm, type, key, info, part);
  return PMPI_Comm_split(comm, own_rank() % nodes, key, part);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

int MPI_Finalize() {
  if (own_rank() == 1) std::fprintf(stderr, "counted %ld messages and %ld sums\n", messages, sums);
  return PMPI_Finalize();
}
