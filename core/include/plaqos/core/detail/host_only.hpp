#pragma once

#include <memory>
#include <plaqos/core/detail/portable.hpp>

#if defined(__CUDA_ARCH__)
#define PLAQOS_ON_HOST(statement)
#else
#define PLAQOS_ON_HOST(statement) statement
#endif

namespace plaqos::detail {

/// Lets what a kernel captures own memory. Copies on the host copy the T, and those on a device
/// leave it alone.
template <class T>
class HostOnly {
 public:
  explicit HostOnly(T value) : value_(std::move(value)) {}
  PLAQOS_INLINE HostOnly([[maybe_unused]] const HostOnly& other) {
    PLAQOS_ON_HOST(std::construct_at(&value_, other.value_));
  }
  PLAQOS_INLINE HostOnly& operator=([[maybe_unused]] const HostOnly& other) {
    PLAQOS_ON_HOST(value_ = other.value_);
    return *this;
  }
  PLAQOS_INLINE ~HostOnly() { PLAQOS_ON_HOST(value_.~T()); }

  const T& get() const { return value_; }

 private:
  union {
    T value_;
  };
};

}  // namespace plaqos::detail
