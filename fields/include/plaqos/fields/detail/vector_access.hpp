#pragma once

#include <plaqos/core/detail/tiles.hpp>
#include <plaqos/fields/detail/field_span.hpp>

// What kernels use to read and write a FieldSpan.

namespace plaqos::detail {

/// For stencils: one parity, with the precision and the components compiled in.
template <Precision P, int Components>
struct SiteVectors {
  std::byte* data = nullptr;
  std::size_t source_stride = 0;

  SiteVectors() = default;
  explicit SiteVectors(const FieldSpan& span)
      : data(span.data), source_stride(span.source_stride) {}

  PLAQOS_INLINE ColourVector<RealOf<P>> load(int source, int site, int component = 0) const {
    return load_vector<P>(data + source * source_stride,
                          vector_record(site, component, Components));
  }
  PLAQOS_INLINE void store(int source, int site, int component,
                           const ColourVector<RealOf<P>>& v) const {
    store_vector<P>(data + source * source_stride, vector_record(site, component, Components), v);
  }
};

/// For algebra: any precision, chosen at run time, so that one kernel serves every mixture. With
/// Real = float the span must not be double precision.
template <std::floating_point Real>
struct AnyVectors {
  std::byte* data;
  std::size_t source_stride;
  Precision precision;

  // Implicit, so that a kernel's fields are initialised straight from spans.
  AnyVectors(const FieldSpan& span)
      : data(span.data), source_stride(span.source_stride), precision(span.precision) {}

  PLAQOS_INLINE ColourVector<Real> load(int source, int record) const {
    const std::byte* field = data + source * source_stride;
    if (is_double()) return cast<Real>(load_vector<Precision::float64>(field, record));
    return cast<Real>(precision == Precision::float32
                          ? load_vector<Precision::float32>(field, record)
                          : load_vector<Precision::fixed16>(field, record));
  }

  PLAQOS_INLINE void store(int source, int record, const ColourVector<Real>& v) const {
    std::byte* field = data + source * source_stride;
    if (is_double()) {
      store_vector<Precision::float64>(field, record, cast<double>(v));
    } else if (precision == Precision::float32) {
      store_vector<Precision::float32>(field, record, cast<float>(v));
    } else {
      store_vector<Precision::fixed16>(field, record, cast<float>(v));
    }
  }

 private:
  PLAQOS_INLINE bool is_double() const {
    return std::is_same_v<Real, double> && precision == Precision::float64;
  }
};

}  // namespace plaqos::detail
