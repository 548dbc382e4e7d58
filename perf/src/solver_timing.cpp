#include "solver_timing.hpp"

#include <chrono>
#include <map>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/operators/detail/dirac.hpp>
#include <plaqos/solvers/detail/krylov.hpp>

namespace plaqos::perf {
namespace {

using namespace detail;
using Clock = std::chrono::steady_clock;

/// Notes the time of its first and its last use. CG waits for the device before both: the first
/// begins its iterations, and the last is in the reliable update that ends them.
class TimedOperator final : public LinearOperator, Root {
 public:
  TimedOperator(const LinearOperator& a, const Queue& queue) : a_(a), queue_(queue) {}

  void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) const override {
    note_time();
    a_.apply(out, in, dagger);
  }

  bool apply_and_sum(const FieldSpan& out, const FieldSpan& in, Dagger dagger, double shift,
                     const SumsByWarp& sums) const override {
    note_time();
    return a_.apply_and_sum(out, in, dagger, shift, sums);
  }

  void reserve(const FieldSpan& model) const override { a_.reserve(model); }
  bool is_positive() const override { return true; }
  double lower_bound() const override { return a_.lower_bound(); }
  const Root* root() const override { return a_.root() != nullptr ? this : nullptr; }

  double seconds() const { return std::chrono::duration<double>(last_ - first_).count(); }

 private:
  FieldSpan apply_root(const FieldSpan& in) const override {
    note_time();
    return a_.root()->apply_root(in);
  }

  void apply_root_adjoint(const FieldSpan& out, const FieldSpan& in) const override {
    a_.root()->apply_root_adjoint(out, in);
  }

  void note_time() const {
    if (first_ == Clock::time_point{}) {
      queue_.wait();
      first_ = Clock::now();
    }
    last_ = Clock::now();
  }

  const LinearOperator& a_;
  Queue queue_;
  mutable Clock::time_point first_, last_;
};

}  // namespace

Precision storage_of(SolvePrecision precision) {
  return precision == SolvePrecision::double_half     ? Precision::fixed16
         : precision == SolvePrecision::double_single ? Precision::float32
                                                      : Precision::float64;
}

GaugeField quenched_gauge(const Lattice& lattice, int sweeps) {
  // Rows share a field. It waits in host memory, which outlives Kokkos.
  static std::map<std::pair<Coordinates, int>, std::vector<std::complex<double>>> thermalised;
  std::vector<std::complex<double>>& links = thermalised[{lattice.extents(), sweeps}];
  GaugeField gauge(lattice);
  if (links.empty()) {
    heat_bath(gauge, {.beta = 6.0, .sweeps = has_device_memory() ? sweeps : 10});
    links = gauge.export_sites();
  } else {
    gauge.import_sites(links);
  }
  return gauge;
}

void time_solution(benchmark::State& state, const DiracOperator& dirac, const FermionField& source,
                   SolveOptions options) {
  if (options.solver == Solver::automatic) options.solver = Solver::cg;
  SolveOptions one_step = options;
  one_step.max_iterations = 1;
  SolveReport outcome = solve(dirac, source, one_step).report;  // makes the rounded links
  for ([[maybe_unused]] auto pass : state) outcome = solve(dirac, source, options).report;
  require(outcome.converged, "wrong result: the solve does not converge");
  state.counters["solver_iterations"] = outcome.iterations;
  report(state, dirac.lattice(), {source.shape().sources}, outcome.seconds);
}

double seconds_per_cg_iteration(benchmark::State& state, const DiracOperator& dirac,
                                const FermionField& source, SolvePrecision precision) {
  const auto system = dirac.implementation().schur_form(Sites::even);
  const Normal normal(*system, Dagger::yes);
  const LinearOperator& a =
      system->is_positive() ? *system : static_cast<const LinearOperator&>(normal);
  const FieldStorage y("solution", source.span(), Precision::float64);
  const auto seconds_for = [&](int iterations) {
    TimedOperator timed(a, dirac.lattice().queue());
    const KrylovGoal goal{.residual = std::vector(y.span.sources, 1e-15),
                          .max_iterations = std::vector(y.span.sources, iterations),
                          .precision = storage_of(precision),
                          .launches = dirac.lattice().state().geometry.any_halo()
                                          ? Launches::one_by_one
                                          : Launches::replayed};
    require(conjugate_gradient({timed, y.span, source.span()}, goal).iterations[0] == iterations,
            "the solve ended early");
    return timed.seconds() / iterations;
  };

  const int iterations = has_device_memory() && dirac.lattice().extents()[0] > 4 ? 300 : 20;
  seconds_for(iterations / 10);  // makes the rounded links and the scratch fields
  double seconds = 0;
  while (state.KeepRunningBatch(iterations)) seconds = seconds_for(iterations);
  return seconds;
}

}  // namespace plaqos::perf
