#include <cmath>
#include <plaqos/comm/detail/communicator.hpp>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/require.hpp>
#include <vector>

#if defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

namespace plaqos::detail {

bool mpi_is_running() {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  return initialized != 0 && finalized == 0;
}

bool mpi_reads_device_memory() {
  if (!runs_on_gpu()) return true;
#if defined(MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA)
  return MPIX_Query_cuda_support() == 1;
#else
  return false;
#endif
}

Communicator::Communicator(MPI_Comm comm) {
  require(mpi_is_running(),
          "MPI is not running: create a plaqos::Runtime first, or initialise it yourself");
  require(comm != MPI_COMM_NULL, "the communicator is MPI_COMM_NULL");
  MPI_Comm_dup(comm, &handle_);
  // The duplicate inherits the caller's handler, and a lost message must never pass unnoticed.
  MPI_Comm_set_errhandler(handle_, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(handle_, &rank_);
  MPI_Comm_size(handle_, &size_);
}

Communicator::~Communicator() {
  if (mpi_is_running()) MPI_Comm_free(&handle_);
}

bool Communicator::has_same_ranks(const Communicator& other) const {
  int relation = MPI_UNEQUAL;
  MPI_Comm_compare(handle_, other.handle_, &relation);
  return relation == MPI_IDENT || relation == MPI_CONGRUENT;
}

void Communicator::combine(Combine how, std::span<double> values) const {
  if (size_ == 1) return;
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE,
                how == Combine::sum ? MPI_SUM : MPI_MAX, handle_);
}

void Communicator::broadcast(std::string& bytes, int root) const {
  int length = static_cast<int>(bytes.size());
  MPI_Bcast(&length, 1, MPI_INT, root, handle_);
  bytes.resize(length);
  MPI_Bcast(bytes.data(), length, MPI_CHAR, root, handle_);
}

void Communicator::agree(const std::function<void()>& local_work) const {
  std::string message;
  int first_failed = size_;
  try {
    local_work();
  } catch (const std::exception& error) {
    message = error.what();
    first_failed = rank_;
  }
  if (size_ > 1) MPI_Allreduce(MPI_IN_PLACE, &first_failed, 1, MPI_INT, MPI_MIN, handle_);
  if (first_failed == size_) return;
  broadcast(message, first_failed);
  throw Error(message);
}

void Communicator::require_shared(const std::string& what,
                                  std::initializer_list<Setting> settings) const {
  std::vector<double> bounds;
  for (const auto [value] : settings) {
    bounds.push_back(std::isfinite(value) ? value : HUGE_VAL);
    bounds.push_back(std::isfinite(value) ? -value : HUGE_VAL);
  }
  combine(Combine::max, bounds);
  for (std::size_t i = 0; i < bounds.size(); i += 2) {
    require(std::isfinite(bounds[i]), what, " must be finite, not NaN or infinite");
    require(bounds[i] == -bounds[i + 1], what, " must be the same on every rank");
  }
}

}  // namespace plaqos::detail
