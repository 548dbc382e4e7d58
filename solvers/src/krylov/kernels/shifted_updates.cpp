#include "krylov/shifted_updates.hpp"

#include <plaqos/fields/detail/each_vector.hpp>

namespace plaqos::detail {
namespace {

/// More than rational approximations have poles; their steps travel as the kernel's argument.
constexpr int steps_per_launch = 32;

template <Precision P>
struct TakeSteps {
  using Real = RealOf<P>;

  SiteVectors<Precision::float64, 1> y;
  SiteVectors<P, 1> p, r, next_r;
  AnyVectors<Real> ap;
  Real alpha;
  int count;
  bool makes_next_r;
  SiteVectors<Precision::fixed16, 1> rough_p{};
  std::array<int, steps_per_launch> system{};
  std::array<double, steps_per_launch> along_p{}, along_r{};
  std::array<Real, steps_per_launch> beta{}, zeta{};

  PLAQOS_INLINE void operator()(int i) const {
    const ColourVector<Real> old_residual = r.load(0, i);
    const ColourVector<Real> residual =
        makes_next_r ? old_residual - alpha * ap.load(0, i) : next_r.load(0, i);
    for (int k = 0; k < count; ++k) {
      const ColourVector<Real> direction = p.load(system[k], i);
      if (along_p[k] != 0) {
        y.store(system[k], i, 0,
                y.load(system[k], i) + along_p[k] * cast<double>(direction) +
                    along_r[k] * cast<double>(old_residual));
      }
      const ColourVector<Real> turned = zeta[k] * residual + beta[k] * direction;
      p.store(system[k], i, 0, turned);
      if (k == 0 && rough_p.data != nullptr) rough_p.store(0, i, 0, cast<float>(turned));
    }
    if (makes_next_r) next_r.store(0, i, 0, residual);
  }
};

template <Precision P>
void take_steps_in(const ShiftedFields& fields, std::optional<double> alpha,
                   std::span<const ShiftedStep> steps) {
  using Real = RealOf<P>;
  const int total = static_cast<int>(steps.size());
  for (int first = 0; first < total; first += steps_per_launch) {
    const int count = std::min(steps_per_launch, total - first);
    TakeSteps<P> kernel{SiteVectors<Precision::float64, 1>(fields.y),
                        SiteVectors<P, 1>(fields.p),
                        SiteVectors<P, 1>(fields.r),
                        SiteVectors<P, 1>(fields.next_r),
                        fields.ap,
                        static_cast<Real>(alpha.value_or(0)),
                        count,
                        alpha && first == 0};
    if (kernel.makes_next_r && fields.rough_p)
      kernel.rough_p = SiteVectors<Precision::fixed16, 1>(*fields.rough_p);
    for (int k = 0; k < count; ++k) {
      const ShiftedStep& step = steps[first + k];
      kernel.system[k] = step.system;
      kernel.along_p[k] = step.along_p;
      kernel.along_r[k] = step.along_r;
      kernel.beta[k] = static_cast<Real>(step.beta);
      kernel.zeta[k] = static_cast<Real>(step.zeta);
    }
    launch(fields.r.lattice->queue, "plaqos::shifted_steps", fields.r.records(), kernel);
  }
}

}  // namespace

void take_steps(const ShiftedFields& fields, std::optional<double> alpha,
                std::span<const ShiftedStep> steps) {
  if (fields.r.precision == Precision::float64) {
    return take_steps_in<Precision::float64>(fields, alpha, steps);
  }
  take_steps_in<Precision::float32>(fields, alpha, steps);
}

}  // namespace plaqos::detail
