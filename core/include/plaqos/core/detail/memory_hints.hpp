#pragma once

#include <cstddef>
#include <plaqos/core/detail/portable.hpp>

// Hints to a GPU or to a CPU's compiler. They change no result.

// Lets g++ vectorise a loop in which each turn reads and writes only its own numbers.
#if defined(__CUDACC__) || defined(__clang__) || defined(__SANITIZE_ADDRESS__)
#define PLAQOS_INDEPENDENT_TURNS
#else
#define PLAQOS_INDEPENDENT_TURNS _Pragma("GCC ivdep")
#endif

// Keeps the code short, and the loads of a loop's later turns from taking registers.
#if defined(__CUDA_ARCH__)
#define PLAQOS_KEEP_LOOP _Pragma("unroll 1")
#else
#define PLAQOS_KEEP_LOOP
#endif

namespace plaqos::detail {

/// Starts to bring the line of `address` into the cache.
PLAQOS_INLINE void prefetch([[maybe_unused]] const void* address) {
#if defined(__CUDA_ARCH__)
  asm volatile("prefetch.L2 [%0];" ::"l"(address));
#endif
}

/// For a loop that reads `Bytes` of each site in order. A CPU's own look-ahead stops at the end of
/// each page.
template <std::size_t Bytes>
PLAQOS_INLINE void fetch_ahead_on_cpu([[maybe_unused]] const void* address) {
#if !defined(__CUDA_ARCH__)
  constexpr std::size_t line_bytes = 64, bytes_ahead = 2048;
  PLAQOS_UNROLL_ON_CPU_TOO
  for (std::size_t byte = 0; byte < Bytes; byte += line_bytes) {
    __builtin_prefetch(static_cast<const std::byte*>(address) + byte + bytes_ahead);
  }
#endif
}

/// A team's scratch memory, with the promise that it is small enough to be on the chip.
template <class T>
PLAQOS_INLINE T& on_chip(void* scratch) {
  static_assert(sizeof(T) < 32 << 10);
#if defined(__CUDA_ARCH__)
  __builtin_assume(__isShared(scratch));
#endif
  return *static_cast<T*>(scratch);
}

}  // namespace plaqos::detail
