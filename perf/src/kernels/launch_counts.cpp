#include <Kokkos_Core.hpp>

#include "harness.hpp"

namespace plaqos::perf {
namespace {

// Kokkos's tool hooks are plain functions, so they share this.
std::map<std::string, int> launches;

void on_launch(const char* label, std::uint32_t /*instance*/, std::uint64_t* /*handle*/) {
  ++launches[label];
}

}  // namespace

std::map<std::string, int> launch_counts(const std::function<void()>& action) {
  namespace tools = Kokkos::Tools::Experimental;
  tools::set_begin_parallel_for_callback(on_launch);
  action();
  tools::set_begin_parallel_for_callback(nullptr);
  return std::exchange(launches, {});
}

}  // namespace plaqos::perf
