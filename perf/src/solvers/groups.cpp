// What `ranks_per_lattice = 1` adds to a solve: copying the operator to each rank, and moving the
// sources there and the solutions back. On one rank that times the kernels without the messages.

#include <plaqos/solvers/detail/source_groups.hpp>

#include "harness.hpp"

namespace plaqos::perf {
namespace {

using detail::SourceGroups;

void time_regrouping(State& state, FermionKind kind, int size, int sources) {
  const Lattice lattice = hypercube(size);
  const auto build = [&](const GaugeField& gauge) -> DiracOperator {
    if (kind == FermionKind::staggered) return Hisq(gauge, {.mass = 0.1});
    return Wilson(gauge, {.kappa = 0.12, .csw = 1.769, .mu = 0.1});
  };
  const DiracOperator dirac = build(seeded_gauge(lattice));
  const SolveOptions options{.ranks_per_lattice = 1};
  SourceGroups groups(lattice, options);
  const DiracOperator own = groups.copy_of(dirac, options);
  const FermionField source = random_field(lattice, seed, {kind, sources});

  // Each group applies its operator, or none, in place of a solve.
  const auto round_trip = [&](const DiracOperator* applied) {
    const auto work = [&](const FermionField& b, const FermionField*, const SolveOptions&) {
      SolveResult result{b, {.sources = std::vector<SourceReport>(b.shape().sources)}};
      if (applied != nullptr) applied->apply(result.solution, b);
      return result;
    };
    return groups.solve(source, nullptr, source.shape(), options, {}, work).solution;
  };
  FermionField expected(lattice, source.shape());
  dirac.apply(expected, source);
  require_close(round_trip(&own), expected);

  state.counters["operator_MB"] = groups.bytes() / 1e6;
  state.counters["operator_ms"] = 1e3 * seconds_per_call(lattice, [&] {
                                    SourceGroups(lattice, options).copy_of(dirac, options);
                                  });
  state.counters["fields_MB"] = 2 * static_cast<double>(source.buffer().bytes()) / 1e6;
  state.counters["fields_ms"] =
      1e3 * measure(state, lattice, {sources}, [&] { round_trip(nullptr); });
}

const bool registered = [] {
  for (const int size : {4, 16, 32}) {
    for (const FermionKind kind : {FermionKind::staggered, FermionKind::wilson}) {
      add(kind == FermionKind::staggered ? "hisq_groups" : "twisted_clover_groups", "double", size,
          12, [=](State& state) { time_regrouping(state, kind, size, 12); });
    }
  }
  return true;
}();

}  // namespace
}  // namespace plaqos::perf
