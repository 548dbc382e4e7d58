#pragma once

#include <algorithm>
#include <plaqos/core/detail/buffer.hpp>
#include <plaqos/core/types.hpp>

namespace plaqos::detail {

class LatticeState;

/// The sources that share links, a halo message and work space. More would gain little, and take
/// memory in proportion.
inline constexpr int batch_sources = 12;

/// Calls `action(first, count)` for each batch of a field's sources.
template <class Action>
void for_each_batch(int sources, const Action& action) {
  for (int first = 0; first < sources; first += batch_sources) {
    action(first, std::min(batch_sources, sources - first));
  }
}

/// `tiled` is the order of `vector_record`. On a coarse level a site's numbers follow each other.
enum class NumberOrder { tiled, by_site };

struct FieldLayout {
  int site_numbers;  ///< complex ones
  int slots;         ///< sites of one parity, padded so that their numbers fill whole tiles
  NumberOrder order;
  int sources;
  Sites sites;
  Precision precision;

  /// Of a fermion field: its colour vectors at each site.
  int components() const { return site_numbers / 3; }
  /// Those of one source, on a level whose count fits.
  int numbers() const { return 3 * records(); }
  /// Algebra takes the numbers three at a time, as colour vectors. These are the ones of a source.
  int records() const {
    return static_cast<int>(std::int64_t{slots} * site_numbers / 3) * (sites == Sites::all ? 2 : 1);
  }
};

/// That of a fermion field.
FieldLayout fermion_layout(const LatticeState& lattice, int components, int sources, Sites sites,
                           Precision precision);

/// A view of a fermion field or a coarse one, ordered by source and then by parity. It owns
/// nothing. Its padding stays zero, so that sums may run over it.
struct FieldSpan : FieldLayout {
  const LatticeState* lattice;
  std::byte* data;
  std::size_t source_stride;  ///< in bytes

  FieldSpan on(Sites part) const;
  FieldSpan slice(int first_source, int count) const;
  /// Every `step`-th source, from `first_source` on.
  FieldSpan every(int step, int first_source) const;
  /// The first sources of a work field of one parity, standing for the sources and sites of
  /// `model`.
  FieldSpan standing_for(const FieldSpan& model) const;
  /// The same but for its sites or precision: a model for work fields, whose numbers are not read.
  FieldSpan with(Sites other) const;
  FieldSpan with(Precision other) const;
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

/// Throws unless the two have the same lattice and kind. `what` names them.
void require_same_kind(const FieldSpan& a, const FieldSpan& b, const char* what);
/// The same, and as many sources.
void require_alike(const FieldSpan& a, const FieldSpan& b, const char* what);
/// Throws unless `field` covers exactly `sites`. `what` names it.
void require_sites(const FieldSpan& field, Sites sites, const char* what);
/// Throws if the two share some of their sources, but not all.
void require_same_or_apart(const FieldSpan& a, const FieldSpan& b);

}  // namespace plaqos::detail
