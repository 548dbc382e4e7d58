#pragma once

#include <plaqos/core/types.hpp>
#include <type_traits>

namespace plaqos::detail {

/// The type in which kernels compute on a field of precision P.
template <Precision P>
using RealOf = std::conditional_t<P == Precision::float64, double, float>;

constexpr Precision arithmetic_precision(Precision p) {
  return p == Precision::float64 ? p : Precision::float32;
}

constexpr int real_bytes(Precision p) {
  return p == Precision::float64 ? 8 : p == Precision::float32 ? 4 : 2;
}

/// Bytes of one stored colour vector; 16-bit storage adds a float scale to its six numbers.
constexpr int vector_bytes(Precision p) { return p == Precision::fixed16 ? 16 : 6 * real_bytes(p); }

/// Calls `action.template operator()<P>()` with the run-time precision as a constant.
template <class Action>
decltype(auto) with_precision(Precision p, const Action& action) {
  if (p == Precision::float64) return action.template operator()<Precision::float64>();
  if (p == Precision::float32) return action.template operator()<Precision::float32>();
  return action.template operator()<Precision::fixed16>();
}

/// Calls `action.template operator()<Real>()` with the type in which `p` computes.
template <class Action>
decltype(auto) with_real(Precision p, const Action& action) {
  if (p == Precision::float64) return action.template operator()<double>();
  return action.template operator()<float>();
}

}  // namespace plaqos::detail
