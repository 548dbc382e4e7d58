#pragma once

#include <functional>
#include <memory>
#include <plaqos/core/queue.hpp>

namespace plaqos::detail {

/// Kernels that a GPU records once and then starts together, with shorter gaps between them.
class Replay {
 public:
  /// Queues what `launch` does, which must be the same kernels with the same arguments each time.
  /// It may not wait, take memory or call the user's code.
  void run(const Queue& queue, const std::function<void()>& launch);

 private:
  std::shared_ptr<void> recording_;
};

}  // namespace plaqos::detail
