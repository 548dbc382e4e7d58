#pragma once

#include <algorithm>
#include <plaqos/core/detail/buffer.hpp>
#include <plaqos/core/types.hpp>

namespace plaqos::detail {

class LatticeState;

/// The most sources that one kernel launch, halo message or global sum serves.
inline constexpr int most_batch_sources = 12;

template <class T>
using PerSource = std::array<T, most_batch_sources>;

template <class T>
PerSource<T> for_all_sources(T value) {
  PerSource<T> values;
  values.fill(value);
  return values;
}

/// Calls `action(first, count)` for each batch of a field's sources.
template <class Action>
void for_each_batch(int sources, const Action& action) {
  for (int first = 0; first < sources; first += most_batch_sources) {
    action(first, std::min(most_batch_sources, sources - first));
  }
}

struct FieldLayout {
  int components;
  int sources;
  Sites sites;
  Precision precision;
};

/// A view of colour vectors, ordered by source, then parity, then `vector_record`. It owns nothing.
/// Each parity is padded, and the padding stays zero so that sums may run over it.
struct FieldSpan : FieldLayout {
  const LatticeState* lattice;
  std::byte* data;
  std::size_t source_stride;  ///< in bytes

  /// Colour vectors in one source, padding included.
  int records() const;
  FieldSpan on(Sites part) const;
  FieldSpan slice(int first_source, int count) const;
  bool overlaps(const FieldSpan& other) const;
};

/// A span and the memory behind it.
struct FieldStorage {
  FieldStorage(const LatticeState& lattice, const std::string& label, const FieldLayout& layout);
  /// Shaped like `model`, in another precision.
  FieldStorage(const std::string& label, const FieldSpan& model, Precision precision);

  Buffer buffer;
  FieldSpan span;
};

/// Throws unless the two have the same lattice, components and sources. `what` names them.
void require_alike(const FieldSpan& a, const FieldSpan& b, const char* what);

/// Throws unless `field` covers exactly `sites`. `what` names it.
void require_sites(const FieldSpan& field, Sites sites, const char* what);

}  // namespace plaqos::detail
