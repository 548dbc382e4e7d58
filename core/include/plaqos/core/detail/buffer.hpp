#pragma once

#include <cstddef>
#include <memory>
#include <plaqos/core/queue.hpp>
#include <string>

namespace plaqos::detail {

/// `pinned` is host memory that kernels can reach too; `host` is any memory of the caller's.
enum class Memory { device, pinned, host };

/// Owns a labelled `Kokkos::View` of bytes, zeroed at first, without showing Kokkos to its users.
class Buffer {
 public:
  Buffer() = default;
  /// Local to this rank; `LatticeState::allocate` makes a failure known to all of them.
  Buffer(const Queue& queue, const std::string& label, std::size_t bytes, Memory memory);

  template <class T = std::byte>
  T* data() const {
    return static_cast<T*>(static_cast<void*>(data_.get()));
  }
  std::size_t bytes() const { return bytes_; }
  /// How many copies share the memory.
  long owners() const { return data_.use_count(); }

 private:
  std::shared_ptr<std::byte> data_;
  std::size_t bytes_ = 0;
};

/// These return at once: wait for the queue before the host touches either side.
void copy_bytes(const Queue& queue, void* to, Memory to_memory, const void* from,
                Memory from_memory, std::size_t bytes);
void zero_bytes(const Queue& queue, void* device_memory, std::size_t bytes);

}  // namespace plaqos::detail
