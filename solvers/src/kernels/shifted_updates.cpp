#include <plaqos/fields/detail/vector_access.hpp>

#include "multi_shift_cg.hpp"

namespace plaqos::detail {
namespace {

/// More than rational approximations have poles; their steps travel as the kernel's argument.
constexpr int shifts_per_launch = 32;

template <Precision P>
struct UpdateShifted {
  using Real = RealOf<P>;

  SiteVectors<P, 1> y, p, r;
  int shifts;
  std::array<Real, shifts_per_launch> alpha{}, beta{}, zeta{};

  PLAQOS_INLINE void operator()(int i) const {
    const ColourVector<Real> residual = r.load(0, i);
    for (int k = 0; k < shifts; ++k) {
      const ColourVector<Real> solution = y.load(k, i);
      const ColourVector<Real> direction = p.load(k, i);
      y.store(k, i, 0, solution + alpha[k] * direction);
      p.store(k, i, 0, zeta[k] * residual + beta[k] * direction);
    }
  }
};

template <Precision P>
void update(const FieldSpan& y, const FieldSpan& p, const FieldSpan& r,
            std::span<const ShiftedStep> steps) {
  using Vectors = SiteVectors<P, 1>;
  const int total = static_cast<int>(steps.size());
  for (int first = 0; first < total; first += shifts_per_launch) {
    const int count = std::min(shifts_per_launch, total - first);
    UpdateShifted<P> kernel{Vectors(y.slice(first, count)), Vectors(p.slice(first, count)),
                            Vectors(r), count};
    for (int k = 0; k < count; ++k) {
      kernel.alpha[k] = static_cast<RealOf<P>>(steps[first + k].alpha);
      kernel.beta[k] = static_cast<RealOf<P>>(steps[first + k].beta);
      kernel.zeta[k] = static_cast<RealOf<P>>(steps[first + k].zeta);
    }
    launch(r.lattice->queue, "plaqos::update_shifted", r.records(), kernel);
  }
}

}  // namespace

void update_shifted(const FieldSpan& y, const FieldSpan& p, const FieldSpan& r,
                    std::span<const ShiftedStep> steps) {
  if (r.precision == Precision::float64) return update<Precision::float64>(y, p, r, steps);
  update<Precision::float32>(y, p, r, steps);
}

}  // namespace plaqos::detail
