#pragma once

#include <complex>
#include <span>
#include <vector>

namespace plaqos::detail {

class LatticeState;

/// One number for each source.
using Coefficients = std::vector<std::complex<double>>;

/// What multiplies the sources of a field: a number for all of them, or one for each. It owns
/// nothing, and is meant to be a parameter.
struct Factors {
  Factors(double value) : common(value) {}
  Factors(std::complex<double> value) : common(value) {}
  Factors(const Coefficients& values) : common(values.front()), each(values) {}

  std::complex<double> common;
  std::span<const std::complex<double>> each;
};

/// A copy in device memory, for kernels that are queued before the next call but one. Collective.
const void* upload_bytes(const LatticeState& lattice, std::span<const std::byte> bytes);

template <class T>
const T* on_device(const LatticeState& lattice, const std::vector<T>& values) {
  return static_cast<const T*>(upload_bytes(lattice, std::as_bytes(std::span(values))));
}

/// Takes the memory that these need for a few numbers for each of `sources`.
void reserve_coefficients(const LatticeState& lattice, int sources);

}  // namespace plaqos::detail
