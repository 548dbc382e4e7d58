#pragma once

#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/host_only.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/core/site.hpp>
#include <plaqos/fields/detail/site_values.hpp>
#include <span>

namespace plaqos {

template <class T>
concept PlainType = std::is_trivially_copyable_v<T> && !std::is_array_v<T> && !std::is_const_v<T>;

/// `count` values of any plain type at each site, in device memory. It is a handle, like a
/// `Kokkos::View`: kernels capture it by value, copies share the numbers and keep them alive, and
/// `const` does not protect them.
template <PlainType T>
class Field {
 public:
  /// Every byte is zero.
  explicit Field(const Lattice& lattice, int count = 1)
      : Field(detail::SiteArray(lattice, "field", count, sizeof(T))) {}

  /// At the site of the loop. Other sites need `with_halo`.
  PLAQOS_INLINE T operator()(const Site& x, int k = 0) const {
    return load(x.unmoved().number(), k);
  }
  PLAQOS_INLINE void store(const Site& x, int k, const T& value) const {
    store(x.unmoved().number(), k, value);
  }
  PLAQOS_INLINE void store(const Site& x, const T& value) const { store(x, 0, value); }

  /// The same by the number that `each_site` gives.
  PLAQOS_INLINE T load(int site, int k = 0) const { return values_.at<T>(site, k).load(); }
  PLAQOS_INLINE void store(int site, int k, const T& value) const {
    values_.at<T>(site, k).store(value);
  }

  PLAQOS_INLINE int count() const { return values_.count; }

  // The rest is for the host.

  const Lattice& lattice() const { return array().lattice(); }

  /// A handle on some of each site's values.
  Field slice(int first, int count) const { return array().slice(first, count); }
  /// A field with numbers of its own.
  Field clone() const { return array().clone(); }

  /// This rank's sites in host memory, as [t][z][y][x][k].
  void import_sites(std::span<const T> values) const {
    const std::size_t size = lattice().local_volume() * count();
    lattice().state().comm.agree([&] {
      detail::require(values.size() == size, "the array has ", values.size(),
                      " values, but this rank's part of the field has ", size);
      const HostCopy copy(array());
      for (std::size_t i = 0; i < size; ++i) copy[i].store(values[i]);
      transfer(values_.data, detail::Memory::device, copy.values.data, detail::Memory::pinned);
    });
  }

  std::vector<T> export_sites() const {
    const std::size_t size = lattice().local_volume() * count();
    std::vector<T> values;
    lattice().state().comm.agree([&] {
      const HostCopy copy(array());
      transfer(copy.values.data, detail::Memory::pinned, values_.data, detail::Memory::device);
      values.reserve(size);
      for (std::size_t i = 0; i < size; ++i) values.push_back(copy[i].load());
    });
    return values;
  }

  // Not public, like everything that names `detail`. Implicit, so that a kernel's fields are
  // initialised straight from the library's storage.
  Field(const detail::SiteArray& array) : values_(array), array_(array) {}
  const detail::SiteArray& array() const { return array_.get(); }

 private:
  struct HostCopy {
    explicit HostCopy(const detail::SiteArray& array)
        : memory(array.lattice().queue(), "field on the host", array.count() * array.stride(),
                 detail::Memory::pinned),
          values(array) {
      values.data = memory.data();
    }
    detail::TiledValue<T> operator[](std::size_t i) const {
      return values.at<T>(static_cast<int>(i / values.count), static_cast<int>(i % values.count));
    }

    detail::Buffer memory;
    detail::SiteValues values;
  };

  void transfer(void* to, detail::Memory to_memory, const void* from,
                detail::Memory from_memory) const {
    detail::copy_bytes(lattice().queue(), to, to_memory, from, from_memory,
                       count() * values_.stride);
    lattice().queue().wait("plaqos: finish with a field on the host");
  }

  detail::SiteValues values_;
  detail::HostOnly<detail::SiteArray> array_;
};

namespace detail {
template <std::floating_point Real>
using Matrices = Field<ColourMatrix<Real>>;
}

}  // namespace plaqos
