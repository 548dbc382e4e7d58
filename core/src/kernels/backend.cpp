#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/kokkos_version.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/core/kokkos_queue.hpp>

namespace plaqos {

Queue::Queue() {
  detail::require(
      Kokkos::is_initialized(),
      "Kokkos is not running: create a plaqos::Runtime first, or initialise it yourself");
  state_ = std::make_shared<const detail::QueueState>();
}

void Queue::wait(const char* reason) const { detail::fence(state_->space, reason); }

bool Queue::operator==(const Queue& other) const {
  return detail::same_instance(state_->space, other.state_->space);
}

namespace detail {

bool kokkos_is_running() { return Kokkos::is_initialized(); }

void start_kokkos(int rank_on_node) { initialize_kokkos(rank_on_node); }

void stop_kokkos() { Kokkos::finalize(); }

#if defined(KOKKOS_ENABLE_CUDA)

bool runs_on_gpu() { return true; }

std::string backend_name() { return text(Space::name(), ", ", Space().cuda_device_prop().name); }

std::size_t cache_bytes(const Queue& queue) {
  return queue.state().space.cuda_device_prop().l2CacheSize;
}

Queue side_queue(const Queue& queue) {
  return queue_on(Kokkos::Experimental::partition_space(queue.state().space, 1)[0]);
}

#else

bool runs_on_gpu() { return false; }

std::string backend_name() { return Space::name(); }

std::size_t cache_bytes(const Queue& /*queue*/) {
  return std::size_t{16} << 20;  // typical; it only sets the order in which a hop visits sites
}

Queue side_queue(const Queue& queue) { return queue; }

#endif

}  // namespace detail
}  // namespace plaqos
