#pragma once

#include <cstddef>
#include <plaqos/core/queue.hpp>
#include <string>

// What code that does not include Kokkos needs to know of it.

namespace plaqos::detail {

bool kokkos_is_running();
/// Starts Kokkos, on the GPU that belongs to this rank of its node.
void start_kokkos(int rank_on_node);
void stop_kokkos();

bool runs_on_gpu();

/// The execution space and, for a GPU, its model.
std::string backend_name();

/// The size of the last cache in front of device memory.
std::size_t cache_bytes(const Queue& queue);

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
