#pragma once

#include <mpi.h>

#include <array>
#include <functional>
#include <span>
#include <string>
#include <type_traits>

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
class Communicator {
 public:
  explicit Communicator(MPI_Comm comm);
  ~Communicator();
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  MPI_Comm handle() const { return handle_; }
  int rank() const { return rank_; }
  int size() const { return size_; }
  bool has_same_ranks(const Communicator& other) const;

  /// Replaces each value by its sum or maximum over the ranks.
  void combine(Combine how, std::span<double> values) const;
  void broadcast(std::string& bytes, int root) const;

  /// Runs `local_work`, which must not throw before a collective call of its own. If it throws on
  /// any rank, every rank throws an Error with the message of the lowest such rank.
  void agree(const std::function<void()>& local_work) const;

  /// Throws on every rank unless all of them pass the same finite numbers. `what` names them.
  void require_shared(const std::string& what, std::initializer_list<Setting> settings) const;

  template <NumberOrEnum T>
  void require_shared(const std::string& what, const std::array<T, 4>& x) const {
    require_shared(what, {x[0], x[1], x[2], x[3]});
  }

 private:
  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
};

/// False before MPI_Init and after MPI_Finalize.
bool mpi_is_running();

/// Whether MPI says that it can send from and receive into the memory that kernels use.
bool mpi_reads_device_memory();

}  // namespace plaqos::detail
