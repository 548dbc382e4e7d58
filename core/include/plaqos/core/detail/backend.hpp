#pragma once

#include <cstddef>
#include <functional>
#include <plaqos/core/queue.hpp>
#include <plaqos/core/types.hpp>
#include <string>

// What code that does not include Kokkos needs to know of it.

namespace plaqos::detail {

bool kokkos_is_running();
void start_kokkos();
void stop_kokkos();

/// True if kernels work in memory that the host cannot reach.
bool has_device_memory();

/// What is fastest on this back end. A GPU waits for memory and for the host, and a CPU for
/// arithmetic, to which every compression adds.
struct Tuning {
  /// Of the fields in an iteration, and of coarse links.
  Precision storage;
  LinkFormat links;
  CloverInverse clover_inverse;
  /// The most iterations that are queued before the host looks at a residual: of a solve on one
  /// rank, and on the coarsest level of multigrid, where a look takes as long as an iteration.
  int krylov_burst, coarse_burst;
};
Tuning tuning();

/// Runs both, in the order that lets the messages which `start_messages` begins travel during the
/// kernels of `launch_kernels`. A GPU must get its kernels before the host waits for anything, and
/// a CPU is busy until they end.
void overlap(const std::function<void()>& start_messages,
             const std::function<void()>& launch_kernels);

/// The execution space and, for a GPU, its model.
std::string backend_name();

/// The size of the last cache in front of device memory.
std::size_t cache_bytes(const Queue& queue);

struct FreeMemory {
  std::size_t bytes;
  std::string pool;  ///< the same for processes that draw on the same memory
};

/// Of the memory that kernels work in.
FreeMemory free_memory(const Queue& queue);

/// Shows Kokkos's tools a named stretch of work, for as long as it lives.
class Region {
 public:
  explicit Region(const char* label);
  ~Region();
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
};

/// A queue for small, urgent work that runs beside that of a main one. On a GPU it is a second
/// stream; on the host, where a kernel ends before its launch returns, it is the main queue.
class SideQueue {
 public:
  explicit SideQueue(const Queue& main);

  const Queue& queue() const { return side_; }

  /// What is queued here from now on comes after what the main queue holds now. The host goes on.
  void fork() const { order(main_, side_); }
  /// The reverse.
  void join() const { order(side_, main_); }

 private:
  void order(const Queue& first, const Queue& then) const;

  Queue main_, side_;
  std::shared_ptr<void> event_;
};

}  // namespace plaqos::detail
