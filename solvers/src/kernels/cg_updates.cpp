#include "cg_updates.hpp"

#include <plaqos/fields/detail/vector_access.hpp>

namespace plaqos::detail {
namespace {

template <class Real>
struct UpdateResidual {
  AnyVectors<Real> r, ap;
  PerSource<double> alpha;

  PLAQOS_INLINE std::array<double, 2> operator()(int source, int i) const {
    const ColourVector<Real> step = static_cast<Real>(-alpha[source]) * ap.load(source, i);
    const ColourVector<Real> updated = r.load(source, i) + step;
    r.store(source, i, updated);
    const ColourVector<double> wide = cast<double>(updated);
    return {norm2(wide), dot(wide, cast<double>(step)).re};
  }
};

template <class Real>
struct UpdateDirection {
  AnyVectors<Real> x, p, r;
  PerSource<double> alpha, beta;

  PLAQOS_INLINE void operator()(int source, int i) const {
    const ColourVector<Real> solution = x.load(source, i);
    const ColourVector<Real> residual = r.load(source, i);
    const ColourVector<Real> direction = p.load(source, i);
    x.store(source, i, solution + static_cast<Real>(alpha[source]) * direction);
    p.store(source, i, residual + static_cast<Real>(beta[source]) * direction);
  }
};

}  // namespace

ResidualSums update_residual(const FieldSpan& r, const PerSource<double>& alpha,
                             const FieldSpan& ap) {
  const auto sums = with_real(r.precision, [&]<class Real>() {
    return reduce_vectors<Combine::sum, 2>("plaqos::cg_residual", r,
                                           UpdateResidual<Real>{r, ap, alpha});
  });
  return {sums[0], sums[1]};
}

void update_direction(const FieldSpan& x, const PerSource<double>& alpha, const FieldSpan& p,
                      const PerSource<double>& beta, const FieldSpan& r) {
  with_real(r.precision, [&]<class Real>() {
    for_each_vector("plaqos::cg_direction", x, UpdateDirection<Real>{x, p, r, alpha, beta});
  });
}

}  // namespace plaqos::detail
