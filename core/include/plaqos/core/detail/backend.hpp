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
  /// The most iterations that are queued before the host looks at a residual: of a solve, and on
  /// the coarsest level of multigrid, where a look takes as long as an iteration.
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

/// What is taken of a GPU's memory, by any process. On a CPU, this process's resident memory.
std::size_t used_bytes(const Queue& queue);

/// Shows Kokkos's tools a named stretch of work, for as long as it lives.
class Region {
 public:
  explicit Region(const char* label);
  ~Region();
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
};

/// A queue for urgent work that runs beside that of `main`. On a GPU it is a second stream; on the
/// host, where a kernel ends before its launch returns, it is `main` itself.
Queue side_queue(const Queue& main);

/// A point in the work of a queue.
class Marker {
 public:
  explicit Marker(const Queue& queue);

  /// After all that `queue` holds now. It may be any queue of the same device.
  void set(const Queue& queue) const;
  /// What `queue` gets from now on comes after that point. The host goes on.
  void hold_back(const Queue& queue) const;
  /// The host waits for that point, and for nothing later.
  void wait() const;

 private:
  std::shared_ptr<void> event_;
};

}  // namespace plaqos::detail
