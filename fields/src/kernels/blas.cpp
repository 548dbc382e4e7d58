#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/fields/detail/each_vector.hpp>

namespace plaqos::detail {
namespace {

template <class Real>
struct Convert {
  AnyVectors<Real> out, x;

  PLAQOS_INLINE void operator()(int source, int i) const {
    out.store(source, i, x.load(source, i));
  }
};

template <class Real>
struct Scale {
  AnyVectors<Real> out, x;
  PerSource<Complex<Real>> a;

  PLAQOS_INLINE void operator()(int source, int i) const {
    out.store(source, i, a[source] * x.load(source, i));
  }
};

template <class Real>
struct AddScaled {
  AnyVectors<Real> out, x, y;
  PerSource<Complex<Real>> a, b;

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
  for (int source = 0; source < x.sources; ++source) {
    zero_bytes(x.lattice->queue, x.slice(source, 1).data, bytes);
  }
}

void assign(const FieldSpan& out, const FieldSpan& x) {
  const auto run = [&]<class Real>() {
    for_each_vector("plaqos::copy", out, Convert<Real>{out, x});
  };
  with_widest_real(run, out, x);
}

void assign(const FieldSpan& out, const Coefficients& a, const FieldSpan& x) {
  const auto run = [&]<class Real>() {
    for_each_vector("plaqos::scale", out, Scale<Real>{out, x, cast<Real>(a)});
  };
  with_widest_real(run, out, x);
}

void assign(const FieldSpan& out, const Coefficients& a, const FieldSpan& x, const Coefficients& b,
            const FieldSpan& y) {
  const auto run = [&]<class Real>() {
    for_each_vector("plaqos::axpby", out, AddScaled<Real>{out, x, y, cast<Real>(a), cast<Real>(b)});
  };
  with_widest_real(run, out, x, y);
}

PerSource<double> norm2(const FieldSpan& x) {
  return reduce_vectors<Combine::sum, 1>("plaqos::norm2", x, Norm2Terms{x})[0];
}

Coefficients dot(const FieldSpan& x, const FieldSpan& y) {
  const auto parts = reduce_vectors<Combine::sum, 2>("plaqos::dot", x, DotTerms{x, y});
  Coefficients products{};
  for (int s = 0; s < x.sources; ++s) products[s] = {parts[0][s], parts[1][s]};
  return products;
}

PerSource<double> largest_element(const FieldSpan& x) {
  return reduce_vectors<Combine::max, 1>("plaqos::largest_element", x, MagnitudeTerms{x})[0];
}

}  // namespace plaqos::detail
