#pragma once

#if defined(__CUDACC__) && !defined(R123_CUDA_DEVICE)
#define R123_CUDA_DEVICE __host__ __device__
#endif
#if !defined(R123_USE_SSE)
#define R123_USE_SSE 0  // Philox needs no x86 intrinsics, and their headers are slow to compile
#endif
#include <Random123/philox.h>

#include <cstdint>
#include <numbers>
#include <plaqos/core/colour.hpp>

namespace plaqos {

namespace detail {
/// Keeps apart the numbers that one seed gives to different kinds of field.
enum class RandomUse : std::uint32_t { fermion, gauge, momentum, heat_bath, user };
}  // namespace detail

/// Random numbers that depend on the seed, the use, the global site and a stream number of the
/// caller's (a source, a direction, a sweep), and so not on the rank grid or the back end.
class SiteRandom {
 public:
  // Not public, like everything that names `detail`: `RandomNumbers::at` makes one.
  PLAQOS_INLINE SiteRandom(std::uint64_t seed, detail::RandomUse use, std::int64_t global_site,
                           std::uint32_t stream)
      : key_{{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32)}},
        counter_{{static_cast<std::uint32_t>(global_site),
                  static_cast<std::uint32_t>(global_site >> 32), stream,
                  static_cast<std::uint32_t>(use) << 28}} {}

  /// Two numbers, uniform in (0, 1].
  PLAQOS_INLINE std::array<double, 2> uniform_pair() {
    const philox4x32_ctr_t bits = philox4x32(counter_, key_);
    ++counter_.v[3];
    return {unit_interval(bits.v[0], bits.v[1]), unit_interval(bits.v[2], bits.v[3])};
  }

  PLAQOS_INLINE double uniform() { return uniform_pair()[0]; }

  /// A complex Gaussian number with <|z|²> = 1.
  PLAQOS_INLINE Complex<double> gaussian() {
    const std::array<double, 2> u = uniform_pair();
    const double angle = 2 * std::numbers::pi * u[1];
    return std::sqrt(-std::log(u[0])) * unit_phase(angle);
  }

  PLAQOS_INLINE ColourVector<double> gaussian_vector() {
    ColourVector<double> v;
    for (int c = 0; c < 3; ++c) v[c] = gaussian();
    return v;
  }

 private:
  PLAQOS_INLINE static double unit_interval(std::uint32_t high, std::uint32_t low) {
    return static_cast<double>(((std::uint64_t{high} << 32 | low) >> 11) + 1) * 0x1p-53;
  }

  philox4x32_key_t key_;
  philox4x32_ctr_t counter_;
};

}  // namespace plaqos
