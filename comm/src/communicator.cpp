#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <plaqos/comm/detail/communicator.hpp>
#include <plaqos/core/detail/require.hpp>
#include <utility>

#include "ranks.hpp"

namespace plaqos::detail {
namespace {

/// How long a rank that failed in collective work waits for the others to hear of it.
constexpr std::chrono::seconds patience{10};

/// An error that every rank of `ranks` has thrown.
struct SharedError : Error {
  SharedError(const Communicator* thrown_by, const std::string& message)
      : Error(message), ranks(thrown_by) {}

  const Communicator* ranks;
};

/// Small enough for a double to hold it.
std::uint64_t hashed(std::uint64_t hash, std::initializer_list<Setting> settings) {
  for (const auto [value] : settings) {
    hash = (hash ^ std::bit_cast<std::uint64_t>(value + 0.0)) * 0x9E3779B97F4A7C15;  // -0 is 0
    hash ^= hash >> 32;
  }
  return hash % (std::uint64_t{1} << 53);
}

bool are_finite(std::initializer_list<Setting> settings) {
  return std::ranges::all_of(settings, [](Setting s) { return std::isfinite(s.value); });
}

MPI_Op operation(Combine how) { return how == Combine::sum ? MPI_SUM : MPI_MAX; }

void broadcast_on(MPI_Comm comm, std::string& bytes, int root) {
  int length = static_cast<int>(bytes.size());
  MPI_Bcast(&length, 1, MPI_INT, root, comm);
  bytes.resize(length);
  MPI_Bcast(bytes.data(), length, MPI_CHAR, root, comm);
}

bool ends_in_time(MPI_Request& request) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  int ended = 0;
  while (ended == 0 && std::chrono::steady_clock::now() < deadline) {
    MPI_Test(&request, &ended, MPI_STATUS_IGNORE);
  }
  return ended != 0;
}

}  // namespace

bool mpi_is_running() {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  return initialized != 0 && finalized == 0;
}

Duplicate::Duplicate(MPI_Comm comm) {
  require(mpi_is_running(),
          "MPI is not running: create a plaqos::Runtime first, or initialise it yourself");
  require(comm != MPI_COMM_NULL, "the communicator is MPI_COMM_NULL");
  MPI_Comm_dup(comm, &handle_);
  // The duplicate inherits the caller's handler, and a lost message must never pass unnoticed.
  MPI_Comm_set_errhandler(handle_, MPI_ERRORS_ARE_FATAL);
}

Duplicate::~Duplicate() {
  if (mpi_is_running()) MPI_Comm_free(&handle_);
}

Communicator::Communicator(MPI_Comm comm) : data_(comm), meetings_(comm) {
  MPI_Comm_rank(handle(), &rank_);
  MPI_Comm_size(handle(), &size_);
}

bool Communicator::has_same_ranks(const Communicator& other) const {
  int relation = MPI_UNEQUAL;
  MPI_Comm_compare(handle(), other.handle(), &relation);
  return relation == MPI_IDENT || relation == MPI_CONGRUENT;
}

std::vector<int> Communicator::nodes() const {
  if (size_ == 1) return {0};
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(handle(), MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
  int own = rank_;
  MPI_Bcast(&own, 1, MPI_INT, 0, node);
  MPI_Comm_free(&node);
  return from_each_rank(*this, own);
}

// MPICH's blocking sum changes its order after a communicator's first calls, and with it the bits.
void Communicator::combine(Combine how, std::span<double> values) const {
  if (size_ == 1) return;
  MPI_Request request = start_combining(how, values);
  finish(request);
}

MPI_Request Communicator::start_combining(Combine how, std::span<double> values) const {
  MPI_Request request = MPI_REQUEST_NULL;
  if (size_ == 1) return request;
  if (put_off_ != nullptr) meet({});
  MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE,
                 operation(how), handle(), &request);
  return request;
}

void Communicator::finish(MPI_Request& request) { MPI_Wait(&request, MPI_STATUS_IGNORE); }

void Communicator::broadcast(std::string& bytes, int root) const {
  broadcast_on(handle(), bytes, root);
}

bool Communicator::meet(const Standpoint& own) const {
  std::string message = own.failure != nullptr ? own.failure : "";
  if (size_ == 1 && own.failure != nullptr) throw SharedError(this, message);
  if (size_ == 1) return true;
  require(mpi_is_running(), "MPI has ended, so what lives on a lattice can only be destroyed");

  const char* const put_off = std::exchange(put_off_, nullptr);
  const auto earlier = static_cast<double>(std::exchange(put_off_hash_, 0));
  const auto settings = static_cast<double>(own.settings);
  std::array<double, 5> most{own.failure != nullptr ? 1.0 * (size_ - rank_) : 0, earlier, -earlier,
                             settings, -settings};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, most.data(), most.size(), MPI_DOUBLE, MPI_MAX, meetings_.handle(),
                 &request);
  if (own.failed_in == Work::collective && !ends_in_time(request)) {
    // No exception can reach ranks that wait inside MPI, so this is the one thing that is printed.
    std::fprintf(stderr, "plaqos: rank %d failed, and the others cannot be told: %s\n", rank_,
                 own.failure);
    MPI_Abort(handle(), 2);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);

  if (most[0] > 0) {
    broadcast_on(meetings_.handle(), message, size_ - static_cast<int>(most[0]));
    throw SharedError(this, message);
  }
  if (most[1] != -most[2]) {
    throw SharedError(
        this, text(put_off != nullptr ? put_off : "the calls", " must be the same on every rank"));
  }
  return most[3] == -most[4];
}

void Communicator::share_failure(const std::exception& error, Work kind) const {
  const auto* shared = dynamic_cast<const SharedError*>(&error);
  const bool is_known = kind == Work::collective && shared != nullptr && shared->ranks == this;
  if (!is_known) meet({error.what(), kind});
}

void Communicator::agree(const std::function<void()>& work, Work kind) const {
  try {
    work();
  } catch (const std::exception& error) {
    share_failure(error, kind);
    throw;
  }
  meet({});
}

void Communicator::require_shared(const std::string& what,
                                  std::initializer_list<Setting> settings) const {
  if (!are_finite(settings)) meet({(what + " must be finite, not NaN or infinite").c_str()});
  if (meet({.settings = hashed(1, settings)})) return;
  throw SharedError(this, what + " must be the same on every rank");
}

void Communicator::require_shared_later(const char* what,
                                        std::initializer_list<Setting> settings) const {
  require(are_finite(settings), what, " must be finite, not NaN or infinite");
  put_off_ = what;
  put_off_hash_ = hashed(put_off_hash_ + 1, settings);
}

}  // namespace plaqos::detail
