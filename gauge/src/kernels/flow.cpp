#include <numbers>
#include <plaqos/fields/site_loops.hpp>
#include <plaqos/fields/site_sums.hpp>
#include <plaqos/gauge/field_strength.hpp>
#include <plaqos/gauge/flow.hpp>

#include "link_updates.hpp"
#include "su3_functions.hpp"
#include "su3_staples.hpp"

namespace plaqos {
namespace detail {
namespace {

using Matrix = ColourMatrix<double>;

/// An element of su(3) in its eight numbers.
struct Generator {
  Complex<double> xy, xz, yz;
  double xx, yy;

  PLAQOS_INLINE static Generator of(const Matrix& m) {
    return {m[0][1], m[0][2], m[1][2], m[0][0].im, m[1][1].im};
  }
  PLAQOS_INLINE Matrix matrix() const {
    using Row = ColourVector<double>;
    using Imaginary = Complex<double>;
    return {{Row{{Imaginary{0, xx}, xy, xz}}, Row{{-conj(xy), Imaginary{0, yy}, yz}},
             Row{{-conj(xz), -conj(yz), Imaginary{0, -xx - yy}}}}};
  }
};

/// Each stage's exponent is a multiple of the gradient plus a multiple of the exponent before.
struct Stage {
  double of_gradient, of_previous;
  bool is_last;
};

/// A whole stage in one pass: staples, exponential and update.
template <class Staples>
struct FlowLinks {
  Matrices<double> out;
  Field<Generator> exponents;
  LinkHalo u;
  Staples staples;
  Stage stage;

  PLAQOS_INLINE void operator()(const Site& x, int mu) const {
    Matrix exponent = stage.of_gradient * ascent(staples, u, x, mu);
    if (stage.of_previous != 0) exponent += stage.of_previous * exponents(x, mu).matrix();
    const Generator packed = Generator::of(exponent);
    if (!stage.is_last) exponents.store(x, mu, packed);
    const Matrix rotation = su3_exponential(packed.matrix());
    out.store(x, mu, rotation * u(x, mu));
  }
};

/// Takes the links back and forth between their own memory and a second field.
class Integrator {
 public:
  explicit Integrator(const MatrixField& links)
      : links_(links), spare_(links.lattice(), "flowed links"), exponents_(links.lattice(), 4) {}

  const MatrixField& links() const { return links_; }

  template <class Staples>
  void step(const Staples& staples, double size) {
    for (const Stage stage : {Stage{size / 4, 0, false}, Stage{size * 8 / 9, -17.0 / 9, false},
                              Stage{size * 3 / 4, -1, true}}) {
      for_each_link<Staples::blocks>(
          links_.lattice(), "plaqos::flow",
          FlowLinks<Staples>{spare_, exponents_,
                             MatrixHalo(links_, Staples::depth, Fetch::next_loop), staples, stage});
      std::swap(links_, spare_);
    }
  }

 private:
  MatrixField links_, spare_;
  Field<Generator> exponents_;
};

/// The leaves of the clover give the plaquettes too.
struct CloverTerms {
  enum Term { spatial_trace, temporal_trace, spatial_energy, temporal_energy, charge, terms };
  LinkHalo u;

  template <class Real>
  PLAQOS_SHARED_CODE static ColourMatrix<Real> strength(const Halo<ColourMatrix<Real>>& links,
                                                        const Site& x, int mu, int nu,
                                                        Real& traces) {
    const ColourMatrix<Real> leaves = clover_leaves(links, x, mu, nu) / 4;
    traces += real(trace(leaves));
    return traceless_antihermitian(leaves);
  }

  PLAQOS_INLINE std::array<double, terms> operator()(const Site& x) const {
    std::array<double, terms> sums{};
    for (int k = 0; k < 3; ++k) {
      const Matrix magnetic = strength(u, x, (k + 1) % 3, (k + 2) % 3, sums[spatial_trace]);
      const Matrix electric = strength(u, x, k, 3, sums[temporal_trace]);
      sums[spatial_energy] += norm2(magnetic);
      sums[temporal_energy] += norm2(electric);
      sums[charge] -= real(trace(magnetic * electric));
    }
    return sums;
  }
};

FlowPoint measure(const MatrixField& links, double time) {
  using enum CloverTerms::Term;
  const auto sums = sum_sites(links.lattice(), "plaqos::clover", CloverTerms{MatrixHalo(links)});
  const auto sites = static_cast<double>(links.lattice().volume());
  return {.time = time,
          .plaquette = (sums[spatial_trace] + sums[temporal_trace]) / (18 * sites),
          .plaquette_spatial = sums[spatial_trace] / (9 * sites),
          .energy = (sums[spatial_energy] + sums[temporal_energy]) / sites,
          .energy_spatial = sums[spatial_energy] / sites,
          .charge = sums[charge] / (4 * std::numbers::pi * std::numbers::pi)};
}

void check(const MatrixField& links, const FlowOptions& options) {
  links.lattice().state().comm.require_shared(
      "the options of the flow", {options.kind, options.step, options.steps, options.measurements});
  require(options.steps >= 0, "the number of flow steps must not be negative");
  const double longest = longest_flow_step(options.kind);
  require(options.step > 0 && options.step <= longest, "the step of this flow must lie above 0 ",
          "and, to be stable, not above ", longest, "; it is ", options.step);
  require_su3(links, "the gradient flow");
}

std::vector<FlowPoint> run_flow(const MatrixField& links, const FlowOptions& options) {
  check(links, options);
  Integrator integrator(links);
  std::vector<FlowPoint> points;
  const auto record = [&](int steps) {
    if (options.measurements == FlowMeasurements::none) return;
    points.push_back(measure(integrator.links(), steps * options.step));
  };
  record(0);
  for (int done = 0; done < options.steps; ++done) {
    if (options.kind == FlowKind::wilson) {
      integrator.step(PlaquetteStaples{}, options.step);
    } else {
      integrator.step(ImprovedStaples<Parallelograms::no>{symanzik_tree(1)}, options.step);
    }
    record(done + 1);
    report_progress(links.lattice(), options.progress, done + 1);
  }
  if (integrator.links().data() != links.data()) copy_links(links, integrator.links());
  return points;
}

}  // namespace
}  // namespace detail

CloverObservables clover_observables(const GaugeField& gauge) {
  const FlowPoint point =
      gauge.lattice().state().comm.guard([&] { return detail::measure(gauge.links(), 0); });
  return {point.energy, point.energy_spatial, point.charge};
}

// The scheme is stable while the step times the fastest rate of decay is below 2.51. Those rates
// are 16 and 80/3.
double longest_flow_step(FlowKind kind) { return kind == FlowKind::wilson ? 0.15 : 0.09; }

std::vector<FlowPoint> gradient_flow(GaugeField& gauge, const FlowOptions& options) {
  return gauge.lattice().state().comm.guard(
      [&] { return detail::run_flow(gauge.links(), options); });
}

}  // namespace plaqos
