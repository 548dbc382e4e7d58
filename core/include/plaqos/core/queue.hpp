#pragma once

#include <memory>

namespace plaqos {

namespace detail {
struct QueueState;
}

/// A handle on the Kokkos execution-space instance that carries all work on a lattice. It spares
/// other headers from including Kokkos; <plaqos/core/kokkos_queue.hpp> wraps an instance of yours.
class Queue {
 public:
  /// Kokkos's default instance. Throws unless Kokkos is running.
  Queue();
  // A move is a copy, so that no handle is ever empty.
  Queue(const Queue&) = default;
  Queue& operator=(const Queue&) = default;

  /// Fences this instance and no other. Profilers show `reason`.
  void wait(const char* reason = "plaqos::Queue::wait") const;

  bool operator==(const Queue& other) const;

  // Not public, like everything that names `detail`.
  explicit Queue(std::shared_ptr<const detail::QueueState> state) : state_(std::move(state)) {}
  /// Throws once Kokkos has ended.
  const detail::QueueState& state() const;

 private:
  std::shared_ptr<const detail::QueueState> state_;
};

}  // namespace plaqos
