#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/fields/detail/each_vector.hpp>

namespace plaqos::detail {
namespace {

/// As `AnyVectors`, for spans that all have precision P: a loop with no choice in it vectorises.
template <Precision P>
struct AlikeVectors {
  SiteVectors<P, 1> vectors;

  AlikeVectors(const FieldSpan& span) : vectors(span) {}

  PLAQOS_INLINE ColourVector<RealOf<P>> load(int source, int record) const {
    return vectors.load(source, record);
  }
  PLAQOS_INLINE void store(int source, int record, const ColourVector<RealOf<P>>& v) const {
    vectors.store(source, record, 0, v);
  }
};

/// Calls `action.template operator()<Real, Vectors>()` with what reads and writes all the spans.
template <class Action, class... Spans>
void with_vectors(const Action& action, const Spans&... spans) {
  const auto run = [&]<class Real>() {
    if constexpr (!has_gpu_shapes) {
      constexpr Precision widest = sizeof(Real) == 8 ? Precision::float64 : Precision::float32;
      if (((spans.precision == widest) && ...)) {
        return action.template operator()<Real, AlikeVectors<widest>>();
      }
    }
    action.template operator()<Real, AnyVectors<Real>>();
  };
  with_widest_real(run, spans...);
}

template <class Vectors>
struct Convert {
  Vectors out, x;

  PLAQOS_INLINE void operator()(int source, int i) const {
    out.store(source, i, x.load(source, i));
  }
};

template <class Real, class Vectors>
struct Scale {
  Vectors out, x;
  SourceFactors<Real> a;

  PLAQOS_INLINE void operator()(int source, int i) const {
    out.store(source, i, a[source] * x.load(source, i));
  }
};

template <class Real, class Vectors>
struct AddScaled {
  Vectors out, x, y;
  SourceFactors<Real> a, b;

  PLAQOS_INLINE void operator()(int source, int i) const {
    out.store(source, i, multiply_add(a[source], x.load(source, i), b[source] * y.load(source, i)));
  }
};

struct Norm2Terms {
  AnyVectors<double> x;

  PLAQOS_INLINE std::array<double, 1> operator()(int source, int i) const {
    return {norm2(x.load(source, i))};
  }
};

struct DotTerms {
  AnyVectors<double> x, y;

  PLAQOS_INLINE std::array<double, 2> operator()(int source, int i) const {
    const Complex<double> product = dot(x.load(source, i), y.load(source, i));
    return {product.re, product.im};
  }
};

struct MagnitudeTerms {
  AnyVectors<double> x;

  PLAQOS_INLINE std::array<double, 1> operator()(int source, int i) const {
    return {largest_part(x.load(source, i))};
  }
};

}  // namespace

void set_zero(const FieldSpan& x) {
  const std::size_t bytes = std::size_t{1} * x.records() * vector_bytes(x.precision);
  if (bytes == x.source_stride) return zero_bytes(x.lattice->queue, x.data, bytes * x.sources);
  for (int source = 0; source < x.sources; ++source) {
    zero_bytes(x.lattice->queue, x.slice(source, 1).data, bytes);
  }
}

void assign(const FieldSpan& out, const FieldSpan& x) {
  const auto run = [&]<class Real, class Vectors>() {
    for_each_vector("plaqos::copy", out, Convert<Vectors>{out, x});
  };
  with_vectors(run, out, x);
}

void assign(const FieldSpan& out, const Factors& a, const FieldSpan& x) {
  const auto run = [&]<class Real, class Vectors>() {
    for_each_vector("plaqos::scale", out, Scale<Real, Vectors>{out, x, {a, out}});
  };
  with_vectors(run, out, x);
}

void assign(const FieldSpan& out, const Factors& a, const FieldSpan& x, const Factors& b,
            const FieldSpan& y) {
  const auto run = [&]<class Real, class Vectors>() {
    for_each_vector("plaqos::axpby", out, AddScaled<Real, Vectors>{out, x, y, {a, out}, {b, out}});
  };
  with_vectors(run, out, x, y);
}

std::vector<double> norm2(const FieldSpan& x) {
  return reduce_vectors<double>("plaqos::norm2", x, Norm2Terms{x});
}

Coefficients dot(const FieldSpan& x, const FieldSpan& y) {
  return reduce_vectors<std::complex<double>>("plaqos::dot", x, DotTerms{x, y});
}

std::vector<double> require_finite(const FieldSpan& x, const char* what) {
  std::vector<double> largest =
      reduce_vectors<double, Combine::max>("plaqos::largest_element", x, MagnitudeTerms{x});
  for (int s = 0; s < x.sources; ++s) {
    require(std::isfinite(largest[s]), what, ' ', s, " holds a NaN or an infinity");
  }
  return largest;
}

}  // namespace plaqos::detail
