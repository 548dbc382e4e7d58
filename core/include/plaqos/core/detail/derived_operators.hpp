#pragma once

#include <concepts>
#include <plaqos/core/detail/portable.hpp>

// The operators that follow from a + b, a - b and scalar * a, written once for complex numbers,
// colour vectors and matrices, and spinors.

namespace plaqos {

/// Those types name the type of their real numbers.
template <class T>
concept SiteAlgebra = std::floating_point<typename T::RealPart>;

template <SiteAlgebra T>
PLAQOS_INLINE T operator*(const T& a, typename T::RealPart factor) {
  return factor * a;
}
template <SiteAlgebra T>
PLAQOS_INLINE T operator*(const T& a, typename T::Scalar factor) {
  return factor * a;
}
template <SiteAlgebra T>
PLAQOS_INLINE T operator/(const T& a, typename T::RealPart divisor) {
  return (1 / divisor) * a;
}
template <SiteAlgebra T>
PLAQOS_INLINE T operator/(const T& a, typename T::Scalar divisor) {
  return (1 / divisor) * a;
}

template <SiteAlgebra T, class Other>
PLAQOS_INLINE T& operator+=(T& a, const Other& b) {
  return a = a + b;
}
template <SiteAlgebra T, class Other>
PLAQOS_INLINE T& operator-=(T& a, const Other& b) {
  return a = a - b;
}
template <SiteAlgebra T, class Other>
PLAQOS_INLINE T& operator*=(T& a, const Other& b) {
  return a = a * b;
}
template <SiteAlgebra T, class Other>
PLAQOS_INLINE T& operator/=(T& a, const Other& b) {
  return a = a / b;
}

}  // namespace plaqos
