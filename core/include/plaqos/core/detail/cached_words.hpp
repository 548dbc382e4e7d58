#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <plaqos/core/detail/memory_hints.hpp>

// Loads and stores that tell a GPU's cache how long to keep their data.

namespace plaqos::detail {

struct alignas(16) Word {
  std::array<std::uint32_t, 4> bits;
};

/// `streaming` asks the cache to drop these data first, which leaves it to the input of a hop. That
/// pays when the data could not have stayed in it until the next kernel anyway.
enum class CacheUse { keep, streaming };

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800

/// The hint is an operand, so one compiled kernel serves both uses.
PLAQOS_INLINE std::uint64_t cache_policy(CacheUse use) {
  std::uint64_t keep, streaming;
  asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(keep));
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(streaming));
  return use == CacheUse::streaming ? streaming : keep;
}

/// Of data that no running kernel writes.
PLAQOS_INLINE Word load_read_only(const Word* address, CacheUse use) {
  Word word;
  asm("ld.global.nc.L1::evict_first.L2::cache_hint.v4.u32 {%0, %1, %2, %3}, [%4], %5;"
      : "=r"(word.bits[0]), "=r"(word.bits[1]), "=r"(word.bits[2]), "=r"(word.bits[3])
      : "l"(address), "l"(cache_policy(use)));
  return word;
}

/// The same for a number of two or four bytes.
template <class Number>
PLAQOS_INLINE std::uint32_t load_read_only_bits(const Number* address, CacheUse use) {
  std::uint32_t bits;
  if constexpr (sizeof(Number) == 2) {
    asm("ld.global.nc.L1::evict_first.L2::cache_hint.u16 %0, [%1], %2;"
        : "=r"(bits)
        : "l"(address), "l"(cache_policy(use)));
  } else {
    asm("ld.global.nc.L1::evict_first.L2::cache_hint.u32 %0, [%1], %2;"
        : "=r"(bits)
        : "l"(address), "l"(cache_policy(use)));
  }
  return bits;
}

/// Of eight or sixteen bytes.
template <class T>
PLAQOS_INLINE void store_word(T* address, const T& value, std::optional<CacheUse> use) {
  const auto b = std::bit_cast<std::array<std::uint32_t, sizeof(T) / 4>>(value);
  if (!use) {
    *address = value;
  } else if constexpr (sizeof(T) == 8) {
    asm volatile("st.global.L2::cache_hint.v2.u32 [%0], {%1, %2}, %3;" ::"l"(address), "r"(b[0]),
                 "r"(b[1]), "l"(cache_policy(*use))
                 : "memory");
  } else {
    asm volatile("st.global.L2::cache_hint.v4.u32 [%0], {%1, %2, %3, %4}, %5;" ::"l"(address),
                 "r"(b[0]), "r"(b[1]), "r"(b[2]), "r"(b[3]), "l"(cache_policy(*use))
                 : "memory");
  }
}

/// From a small table on which all of a thread's other loads wait. The cache drops it last.
PLAQOS_INLINE int look_up(const int* entry) {
  std::uint64_t policy;
  int value;
  asm("createpolicy.fractional.L2::evict_last.b64 %0;" : "=l"(policy));
  asm("ld.global.nc.L2::cache_hint.s32 %0, [%1], %2;" : "=r"(value) : "l"(entry), "l"(policy));
  return value;
}

#else

PLAQOS_INLINE Word load_read_only(const Word* address, CacheUse /*use*/) { return *address; }

template <class Number>
PLAQOS_INLINE std::uint32_t load_read_only_bits(const Number* address, CacheUse /*use*/) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, address, std::min(sizeof(Number), sizeof(bits)));
  return bits;
}

template <class T>
PLAQOS_INLINE void store_word(T* address, const T& value, std::optional<CacheUse> /*use*/) {
  *address = value;
}

PLAQOS_INLINE int look_up(const int* entry) { return *entry; }

#endif

}  // namespace plaqos::detail
