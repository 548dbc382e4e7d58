#include <plaqos/core/detail/replay.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/core/kokkos_queue.hpp>

namespace plaqos::detail {

// Kokkos's own graphs need every launch written for them. Its tools and its bounds check wait after
// a launch, which a recording does not allow.
#if defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK)

void Replay::run(const Queue& queue, const std::function<void()>& launch) {
  const auto check = [](cudaError_t status) {
    require(status == cudaSuccess, "CUDA: ", cudaGetErrorString(status));
  };
  const cudaStream_t stream = queue.state().space.cuda_stream();
  const auto tools = Kokkos::Tools::Experimental::get_callbacks();
  if (tools.begin_parallel_for != nullptr || tools.end_parallel_for != nullptr ||
      stream == nullptr || stream == cudaStreamLegacy) {
    return launch();
  }
  if (!recording_) {
    cudaGraph_t graph = nullptr;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    launch();
    check(cudaStreamEndCapture(stream, &graph));
    const std::shared_ptr<CUgraph_st> owner(graph, cudaGraphDestroy);
    cudaGraphExec_t ready = nullptr;
    check(cudaGraphInstantiate(&ready, graph));
    recording_ = std::shared_ptr<CUgraphExec_st>(ready, cudaGraphExecDestroy);
  }
  check(cudaGraphLaunch(static_cast<cudaGraphExec_t>(recording_.get()), stream));
}

#else

void Replay::run(const Queue& /*queue*/, const std::function<void()>& launch) { launch(); }

#endif

}  // namespace plaqos::detail
