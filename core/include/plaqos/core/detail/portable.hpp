#pragma once

// Site arithmetic does not include Kokkos, so that file readers and tests can use it too.
#if defined(__CUDACC__)
#define PLAQOS_INLINE __host__ __device__ __forceinline__
#elif defined(__SANITIZE_ADDRESS__)  // every copy of the checks would lengthen the build
#define PLAQOS_INLINE inline
#else
#define PLAQOS_INLINE inline __attribute__((always_inline))
#endif

// On a CPU a call costs next to nothing, and one copy for all kernels halves their build time.
#if defined(__CUDACC__)
#define PLAQOS_SHARED_CODE PLAQOS_INLINE
#else
#define PLAQOS_SHARED_CODE __attribute__((noinline))
#endif

// A GPU keeps an array in registers only if every index into it is a constant.
#if defined(__CUDA_ARCH__)
#define PLAQOS_UNROLL _Pragma("unroll")
#else
#define PLAQOS_UNROLL
#endif

// For the few loops where a CPU gains enough from that to pay for the longer build.
#if defined(__CUDACC__) || defined(__SANITIZE_ADDRESS__)
#define PLAQOS_UNROLL_ON_CPU_TOO PLAQOS_UNROLL
#else
#define PLAQOS_UNROLL_ON_CPU_TOO _Pragma("GCC unroll 18")
#endif

namespace plaqos::detail {

/// 1/x to the last bit or two, for x well inside the range of its type.
PLAQOS_INLINE float reciprocal(float x) {
#if defined(__CUDA_ARCH__)
  float result;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
#else
  return 1 / x;
#endif
}

PLAQOS_INLINE double reciprocal(double x) {
#if defined(__CUDA_ARCH__)
  // Division proper has a branch for extreme exponents, and loads cannot move across a branch.
  double guess;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
  guess += guess * (1 - x * guess);
  return guess + guess * (1 - x * guess);
#else
  return 1 / x;
#endif
}

}  // namespace plaqos::detail
