#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>
#include <exception>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace plaqos::detail {

enum class Combine { sum, max };

template <class T>
concept NumberOrEnum = std::is_arithmetic_v<T> || std::is_enum_v<T>;

/// A number, a flag or an enumerator that ranks compare.
struct Setting {
  template <NumberOrEnum T>
  Setting(T given) : value(static_cast<double>(given)) {}

  double value;
};

/// A private duplicate of the caller's communicator.
class Duplicate {
 public:
  explicit Duplicate(MPI_Comm comm);
  ~Duplicate();
  Duplicate(const Duplicate&) = delete;
  Duplicate& operator=(const Duplicate&) = delete;

  MPI_Comm handle() const { return handle_; }

 private:
  MPI_Comm handle_ = MPI_COMM_NULL;
};

/// Whether a piece of work may communicate.
enum class Work { local, collective };

/// The ranks of a lattice: their sums, and how they fail together.
class Communicator {
 public:
  explicit Communicator(MPI_Comm comm);

  MPI_Comm handle() const { return data_.handle(); }
  int rank() const { return rank_; }
  int size() const { return size_; }
  bool has_same_ranks(const Communicator& other) const;

  /// For each rank, the lowest rank that shares its memory.
  std::vector<int> nodes() const;

  /// Replaces each value by its sum or maximum over the ranks.
  void combine(Combine how, std::span<double> values) const;
  /// Begins the same. The values are ready once `finish` returns.
  [[nodiscard]] MPI_Request start_combining(Combine how, std::span<double> values) const;
  static void finish(MPI_Request& request);
  void broadcast(std::string& bytes, int root) const;

  /// Runs `work`. If it throws on any rank, every rank throws an Error with the message of the
  /// lowest such rank. Collective work may leave the others waiting for that rank; the job is then
  /// aborted, with its message.
  void agree(const std::function<void()>& work, Work kind = Work::local) const;

  /// The same for collective work, at no cost unless it throws. Public calls run in this.
  template <std::invocable Call>
  decltype(auto) guard(const Call& call) const {
    try {
      return call();
    } catch (const std::exception& error) {
      if (size_ > 1) share_failure(error, Work::collective);
      throw;
    }
  }

  /// Throws on every rank unless all of them pass the same finite numbers. `what` names them.
  void require_shared(const std::string& what, std::initializer_list<Setting> settings) const;

  template <NumberOrEnum T>
  void require_shared(const std::string& what, const std::array<T, 4>& x) const {
    require_shared(what, {x[0], x[1], x[2], x[3]});
  }

  /// The same without a message of its own: a difference is thrown by the next sum or check.
  void require_shared_later(const char* what, std::initializer_list<Setting> settings) const;

 private:
  /// What the ranks tell each other when they meet.
  struct Standpoint {
    const char* failure = nullptr;
    Work failed_in = Work::local;
    std::uint64_t settings = 0;  ///< a hash
  };

  /// Throws if a rank has failed, or a check that was put off does. False if the settings differ.
  bool meet(const Standpoint& own) const;
  /// Returns only if all ranks have `error` already.
  void share_failure(const std::exception& error, Work kind) const;

  /// Meetings have a communicator of their own, so that none can be taken for a sum.
  Duplicate data_, meetings_;
  int rank_ = 0;
  int size_ = 1;
  mutable const char* put_off_ = nullptr;
  mutable std::uint64_t put_off_hash_ = 0;
};

/// False before MPI_Init and after MPI_Finalize.
bool mpi_is_running();

}  // namespace plaqos::detail
