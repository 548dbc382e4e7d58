#pragma once

#include <plaqos/core/colour.hpp>
#include <plaqos/core/detail/geometry.hpp>
#include <plaqos/fields/detail/strided_array.hpp>

namespace plaqos::detail {

/// The spins of one flavour, the rows of one link, or a staggered vector and nothing more.
using VectorGroup = std::array<ColourVector<double>, 4>;

/// What a field holds: for each source and site, `groups` groups of `vectors` colour vectors.
struct SiteContents {
  int sources, groups, vectors;
  Sites sites;
};

/// Reads and writes a caller's array by lexicographic site number, on whichever side can reach it.
class ArraySites {
 public:
  /// Throws unless the axes of the array are those of such a field. Not collective.
  ArraySites(const StridedArray& array, const Geometry& geometry, const SiteContents& contents);

  /// One source's sites from `first_site` on, without gaps.
  ArraySites(std::complex<double>* values, int first_site, const Geometry& geometry,
             const SiteContents& contents);

  PLAQOS_INLINE VectorGroup load(int source, int site, int group) const {
    VectorGroup values{};
    for_each_number(source, site, group, [&](int k, int c, const auto* parts) {
      values[k][c] = {parts[0], parts[1]};
    });
    return values;
  }

  PLAQOS_INLINE void store(int source, int site, int group, const VectorGroup& values) const {
    for_each_number(source, site, group, [&](int k, int c, auto* parts) {
      parts[0] = values[k][c].re;
      parts[1] = values[k][c].im;
    });
  }

 private:
  /// Calls `action(vector, colour, its two reals)`, unless the array has no place for the site.
  template <class Action>
  PLAQOS_INLINE void for_each_number(int source, int site, int group, const Action& action) const {
    const Coordinates x = geometry_.coordinates(site);
    const int parity = geometry_.parity(x);
    if (sites_ != Sites::all && parity != parity_of(sites_)) return;
    const int position = sites_ != Sites::all ? Geometry::index_of(site)
                         : numbering_ == SiteNumbering::even_odd
                             ? parity * geometry_.half_volume() + Geometry::index_of(site)
                             : site - first_site_;
    std::int64_t first = source * source_stride_ + position * site_stride_ + group * group_stride_;
    PLAQOS_UNROLL
    for (int mu = 0; mu < 4; ++mu) first += x[mu] * coordinate_strides_[mu];
    PLAQOS_UNROLL
    for (int i = 0; i < 12; ++i) {
      if (i >= 3 * vectors_) break;
      const std::int64_t place = 2 * (first + i / 3 * vector_stride_ + i % 3 * colour_stride_);
      if (precision_ == Precision::float64) {
        action(i / 3, i % 3, static_cast<double*>(data_) + place);
      } else {
        action(i / 3, i % 3, static_cast<float*>(data_) + place);
      }
    }
  }

  Geometry geometry_;
  void* data_;
  int vectors_;
  Precision precision_ = Precision::float64;
  SiteNumbering numbering_ = SiteNumbering::lexicographic;
  Sites sites_ = Sites::all;
  int first_site_ = 0;
  std::int64_t source_stride_ = 0, site_stride_ = 0;
  std::array<std::int64_t, 4> coordinate_strides_{};
  std::int64_t group_stride_ = 0, vector_stride_ = 0, colour_stride_ = 0;
};

}  // namespace plaqos::detail
