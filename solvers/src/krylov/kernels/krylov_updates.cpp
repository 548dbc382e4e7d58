#include "krylov/krylov_updates.hpp"

#include <plaqos/fields/detail/each_vector.hpp>

namespace plaqos::detail {
namespace {

template <class Real>
PLAQOS_INLINE std::array<double, 4> overlap_terms(const ColourVector<Real>& x,
                                                  const ColourVector<Real>& y) {
  const ColourVector<double> wide_x = cast<double>(x);
  const ColourVector<double> wide_y = cast<double>(y);
  const Complex<double> product = dot(wide_x, wide_y);
  return {product.re, product.im, norm2(wide_x), norm2(wide_y)};
}

struct OverlapTerms {
  AnyVectors<double> x, y;

  PLAQOS_INLINE std::array<double, 4> operator()(int source, int i) const {
    return overlap_terms(x.load(source, i), y.load(source, i));
  }
};

template <class Real>
struct SubtractAndOverlap {
  AnyVectors<Real> x, y, z;
  SourceFactors<Real> a;

  PLAQOS_INLINE std::array<double, 4> operator()(int source, int i) const {
    const ColourVector<Real> other = x.load(source, i);
    const ColourVector<Real> updated =
        multiply_add(-a[source], z.load(source, i), y.load(source, i));
    y.store(source, i, updated);
    return overlap_terms(other, updated);
  }
};

template <class Real>
struct AddTwo {
  AnyVectors<Real> out, x, y, z;
  SourceFactors<Real> a, b;

  PLAQOS_INLINE void operator()(int source, int i) const {
    const ColourVector<Real> sum = multiply_add(a[source], y.load(source, i), x.load(source, i));
    out.store(source, i, multiply_add(b[source], z.load(source, i), sum));
  }
};

}  // namespace

std::vector<Overlap> overlap(const FieldSpan& x, const FieldSpan& y) {
  return reduce_vectors<Overlap>("plaqos::overlap", x, OverlapTerms{x, y});
}

std::vector<Overlap> subtract_and_overlap(const FieldSpan& x, const FieldSpan& y,
                                          const Coefficients& a, const FieldSpan& z) {
  const auto run = [&]<class Real>() {
    return reduce_vectors<Overlap>("plaqos::subtract_and_overlap", x,
                                   SubtractAndOverlap<Real>{x, y, z, {a, x}});
  };
  return with_widest_real(run, x, y, z);
}

void add_two(const FieldSpan& out, const FieldSpan& x, const Coefficients& a, const FieldSpan& y,
             const Coefficients& b, const FieldSpan& z) {
  const auto run = [&]<class Real>() {
    for_each_vector("plaqos::add_two", out, AddTwo<Real>{out, x, y, z, {a, x}, {b, x}});
  };
  with_widest_real(run, out, x, y, z);
}

}  // namespace plaqos::detail
