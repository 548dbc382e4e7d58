#include <unistd.h>

#include <fstream>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/kokkos_version.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/core/detail/tiles.hpp>
#include <plaqos/core/kokkos_queue.hpp>

namespace plaqos {

Queue::Queue() {
  detail::require(
      Kokkos::is_initialized(),
      "Kokkos is not running: create a plaqos::Runtime first, or initialise it yourself");
  state_ = detail::share_while_kokkos_runs(detail::QueueState{});
}

const detail::QueueState& Queue::state() const {
  detail::require(Kokkos::is_initialized(),
                  "Kokkos has ended, so what lives on a lattice can only ",
                  "be destroyed: create the plaqos::Runtime first");
  return *state_;
}

void Queue::wait(const char* reason) const { detail::fence(state().space, reason); }

bool Queue::operator==(const Queue& other) const {
  return detail::same_instance(state_->space, other.state_->space);
}

namespace detail {

bool kokkos_is_running() { return Kokkos::is_initialized(); }

void start_kokkos() { Kokkos::initialize(); }

void stop_kokkos() { Kokkos::finalize(); }

Tuning tuning() {
  if (has_gpu_shapes)
    return {Precision::fixed16, LinkFormat::automatic, CloverInverse::dynamic, 32, 4};
  return {Precision::float32, LinkFormat::reals18, CloverInverse::stored, 1, 1};
}

void overlap(const std::function<void()>& start_messages,
             const std::function<void()>& launch_kernels) {
  if (!has_gpu_shapes) start_messages();
  launch_kernels();
  if (has_gpu_shapes) start_messages();
}

Region::Region(const char* label) { Kokkos::Profiling::pushRegion(label); }

Region::~Region() { Kokkos::Profiling::popRegion(); }

#if defined(KOKKOS_ENABLE_CUDA)

bool has_device_memory() { return true; }

std::string backend_name() { return text(Space::name(), ", ", Space().cuda_device_prop().name); }

std::size_t cache_bytes(const Queue& queue) {
  return queue.state().space.cuda_device_prop().l2CacheSize;
}

namespace {
void check(cudaError_t status) {
  require(status == cudaSuccess, "CUDA: ", cudaGetErrorString(status));
}
}  // namespace

FreeMemory free_memory(const Queue& queue) {
  const Space& space = queue.state().space;
  std::size_t free = 0, total = 0;
  check(cudaSetDevice(space.cuda_device()));
  check(cudaMemGetInfo(&free, &total));
  const auto& id = space.cuda_device_prop().uuid.bytes;
  return {free, std::string(id, sizeof(id))};
}

std::size_t used_bytes(const Queue& queue) {
  return queue.state().space.cuda_device_prop().totalGlobalMem - free_memory(queue).bytes;
}

// Kokkos has neither stream priorities nor events.
Queue side_queue(const Queue& main) {
  check(cudaSetDevice(main.state().space.cuda_device()));
  int lowest = 0;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, highest));
  const auto destroy = [stream](const QueueState* state) {
    if (!Kokkos::is_initialized()) return;
    delete state;
    cudaStreamDestroy(stream);
  };
  return Queue(std::shared_ptr<const QueueState>(new QueueState{Space(stream)}, destroy));
}

Marker::Marker(const Queue& queue) {
  check(cudaSetDevice(queue.state().space.cuda_device()));
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  event_ = std::shared_ptr<CUevent_st>(event, cudaEventDestroy);
}

void Marker::set(const Queue& queue) const {
  check(cudaEventRecord(static_cast<cudaEvent_t>(event_.get()), queue.state().space.cuda_stream()));
}

void Marker::hold_back(const Queue& queue) const {
  check(cudaStreamWaitEvent(queue.state().space.cuda_stream(),
                            static_cast<cudaEvent_t>(event_.get())));
}

void Marker::wait() const { check(cudaEventSynchronize(static_cast<cudaEvent_t>(event_.get()))); }

#else

bool has_device_memory() { return false; }

std::string backend_name() { return Space::name(); }

std::size_t cache_bytes(const Queue& /*queue*/) {
  return std::size_t{16} << 20;  // typical; it only sets the order in which a hop visits sites
}

// Unlike the free pages, MemAvailable counts the file cache, which gives way.
FreeMemory free_memory(const Queue& /*queue*/) {
  std::ifstream table("/proc/meminfo");
  std::string word;
  while (table >> word && word != "MemAvailable:") continue;
  std::size_t kilobytes = 0;
  table >> kilobytes;
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return {table ? kilobytes << 10 : SIZE_MAX, host.data()};
}

std::size_t used_bytes(const Queue& /*queue*/) {
  std::size_t pages = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> pages >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

Queue side_queue(const Queue& main) { return main; }

Marker::Marker(const Queue& /*queue*/) {}

void Marker::set(const Queue& /*queue*/) const {}

void Marker::hold_back(const Queue& /*queue*/) const {}

void Marker::wait() const {}

#endif

}  // namespace detail
}  // namespace plaqos
