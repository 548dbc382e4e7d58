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

Region::Region(const char* label) { Kokkos::Profiling::pushRegion(label); }

Region::~Region() { Kokkos::Profiling::popRegion(); }

#if defined(KOKKOS_ENABLE_CUDA)

bool runs_on_gpu() { return true; }

std::string backend_name() { return text(Space::name(), ", ", Space().cuda_device_prop().name); }

std::size_t cache_bytes(const Queue& queue) {
  return queue.state().space.cuda_device_prop().l2CacheSize;
}

namespace {
void check(cudaError_t status) {
  require(status == cudaSuccess, "CUDA: ", cudaGetErrorString(status));
}
}  // namespace

// Kokkos has neither stream priorities nor events.
SideQueue::SideQueue(const Queue& main) : main_(main), side_(main) {
  check(cudaSetDevice(main.state().space.cuda_device()));
  int lowest = 0;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, highest));
  const auto destroy = [stream](const QueueState* state) {
    delete state;
    cudaStreamDestroy(stream);
  };
  side_ = Queue(std::shared_ptr<const QueueState>(new QueueState{Space(stream)}, destroy));
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  event_ = std::shared_ptr<CUevent_st>(event, cudaEventDestroy);
}

void SideQueue::order(const Queue& first, const Queue& then) const {
  const auto event = static_cast<cudaEvent_t>(event_.get());
  check(cudaEventRecord(event, first.state().space.cuda_stream()));
  check(cudaStreamWaitEvent(then.state().space.cuda_stream(), event));
}

#else

bool runs_on_gpu() { return false; }

std::string backend_name() { return Space::name(); }

std::size_t cache_bytes(const Queue& /*queue*/) {
  return std::size_t{16} << 20;  // typical; it only sets the order in which a hop visits sites
}

SideQueue::SideQueue(const Queue& main) : main_(main), side_(main) {}

void SideQueue::order(const Queue& /*first*/, const Queue& /*then*/) const {}

#endif

}  // namespace detail
}  // namespace plaqos
