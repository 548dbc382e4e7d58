#include <Kokkos_Core.hpp>
#include <map>

#include "harness.hpp"

namespace plaqos::perf {
namespace {

// Kokkos's tool hooks are plain functions, so they share this.
struct {
  std::map<const void*, double> live;
  double held = 0;
  double peak = 0;
} watch;

void on_allocate(Kokkos_Profiling_SpaceHandle space, const char* /*label*/, const void* address,
                 std::uint64_t bytes) {
  if (std::string_view(space.name) != Kokkos::DefaultExecutionSpace::memory_space::name()) return;
  watch.held += watch.live[address] = static_cast<double>(bytes);
  watch.peak = std::max(watch.peak, watch.held);
}

void on_free(Kokkos_Profiling_SpaceHandle /*space*/, const char* /*label*/, const void* address,
             std::uint64_t /*bytes*/) {
  watch.held -= std::exchange(watch.live[address], 0);
}

}  // namespace

double peak_device_bytes(const std::function<void()>& action) {
  namespace tools = Kokkos::Tools::Experimental;
  watch = {};
  tools::set_allocate_data_callback(on_allocate);
  tools::set_deallocate_data_callback(on_free);
  action();
  tools::set_allocate_data_callback(nullptr);
  tools::set_deallocate_data_callback(nullptr);
  return watch.peak;
}

}  // namespace plaqos::perf
