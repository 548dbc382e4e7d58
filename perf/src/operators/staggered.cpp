#include <plaqos/comm/detail/face_halo.hpp>
#include <plaqos/core/detail/precision.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/operators/detail/hop_links.hpp>
#include <plaqos/operators/staggered/detail/smearing_steps.hpp>

#include "harness.hpp"
#include "solver_timing.hpp"

namespace plaqos::perf {
namespace {

using enum Precision;

enum class Action { hisq, one_link };

StaggeredOperator make_operator(Action action, const Lattice& lattice, LinkFormat format) {
  const GaugeField gauge = seeded_gauge(lattice);
  if (action == Action::hisq) return Hisq(gauge, {.link_format = format});
  return Staggered(gauge, {.link_format = format});
}

Work hop_work(Action action, const StaggeredOperator& dirac, Precision precision, int sources) {
  const double sites = static_cast<double>(dirac.lattice().local_volume()) / 2;
  const int link_reals = detail::reals_of(dirac.link_format()) + (action == Action::hisq ? 18 : 0);
  return {sources, sites * sources * (action == Action::hisq ? 1146 : 570),
          sites * (8 * link_reals * detail::real_bytes(precision) +
                   2 * sources * detail::vector_bytes(precision))};
}

/// A hop, checked against double precision with links of 18 reals and no forced halo.
struct Hop {
  Hop(Action action, const Lattice& lattice, Precision precision, int sources,
      LinkFormat format = LinkFormat::automatic)
      : dirac(make_operator(action, lattice, format)),
        in(random_field(lattice, seed,
                        {.sources = sources, .sites = Sites::odd, .precision = precision})),
        out(lattice, {.sources = sources, .sites = Sites::even, .precision = precision}),
        work(hop_work(action, dirac, precision, sources)) {
    const Lattice plain(lattice.extents());
    FermionField expected(plain, {.sources = sources, .sites = Sites::even});
    make_operator(action, plain, LinkFormat::reals18)
        .hop(expected, random_field(plain, seed, {.sources = sources, .sites = Sites::odd}));
    run();
    require_close(out, expected);
  }

  void run() { dirac.hop(out, in); }

  StaggeredOperator dirac;
  FermionField in, out;
  Work work;
};

void add_hop(const std::string& name, Action action, Precision precision, int size, int sources,
             LinkFormat format = LinkFormat::automatic, const LatticeOptions& options = {}) {
  add(name, name_of(precision), size, sources, [=](State& state) {
    Hop hop(action, hypercube(size, options), precision, sources, format);
    measure(state, hop.dirac.lattice(), hop.work, [&] { hop.run(); });
  });
}

/// A hop whose t halo goes through host memory and MPI, beside its two halves. If they overlap,
/// the whole takes less than their sum, by `us_hidden`.
void staged_hop(State& state, int size, int sources) {
  const std::array<bool, 4> t_only{false, false, false, true};
  Hop staged(Action::hisq, hypercube(size, {.force_halo = t_only, .transport = Transport::staged}),
             float32, sources);
  Hop copied(Action::hisq, hypercube(size, {.force_halo = t_only}), float32, sources);
  const Lattice& lattice = staged.dirac.lattice();
  const auto nothing = [](const auto&, const auto&) {};
  const auto exchange = [&] {
    lattice.state().workspace<detail::GhostZone>(3).run(
        {sources, detail::vector_bytes(float32), nothing, nothing});
  };

  const double whole = measure(state, lattice, staged.work, [&] { staged.run(); });
  const double kernels = seconds_per_call(lattice, [&] { copied.run(); });
  const double messages = seconds_per_call(lattice, exchange);
  state.counters["us_kernels_alone"] = 1e6 * kernels;
  state.counters["us_messages_alone"] = 1e6 * messages;
  state.counters["us_hidden"] = 1e6 * (kernels + messages - whole);
}

/// The second level, which is the dearer one: fat links with the Lepage term, and long links.
void smear_level(State& state, int size) {
  const Lattice lattice = hypercube(size);
  const GaugeField gauge = seeded_gauge(lattice);
  const auto room = detail::StapleRoom::make(lattice);
  const ImprovedLinks out{gauge, gauge};
  const auto smear = [&](const GaugeField& links) {
    const detail::MatrixHalo u(links.links());
    detail::fatten(out.fat_links.links(), u, detail::hisq_second_level(0), room);
    detail::lengthen(out.long_links.links(), u.field, detail::hisq_naik_weight(0));
  };
  smear(GaugeField(lattice));
  detail::require(std::abs(link_trace(out.fat_links) - 9.0 / 8) < 1e-13 &&
                      std::abs(link_trace(out.long_links) + 1.0 / 24) < 1e-13,
                  "wrong result: unit links do not smear to 9/8 and -1/24");
  const auto sites = static_cast<double>(lattice.local_volume());
  measure(state, lattice, {1, sites * (192 + 8) * 216, sites * 3 * 4 * 144}, [&] { smear(gauge); });
}

/// All that lies between thin links and an operator that is ready to solve.
void hisq_operator(State& state, int size) {
  const Lattice lattice = hypercube(size);
  const GaugeField gauge = seeded_gauge(lattice);
  const FermionField in = random_field(lattice, seed);
  FermionField out(lattice), expected(lattice);
  ImprovedStaggered(hisq_links(gauge), {.link_format = LinkFormat::reals18}).hop(expected, in);
  Hisq(gauge, {}).hop(out, in);
  require_close(out, expected);
  const auto sites = static_cast<double>(lattice.local_volume());
  measure(state, lattice, {1, sites * (2 * 192 + 8) * 216, sites * 5 * 4 * 144},
          [&] { const Hisq dirac(gauge, {.mass = 0.01}); });
}

void cg_iteration(State& state, SolvePrecision precision, const Lattice& lattice, int sources) {
  const Hisq dirac(random_gauge(lattice, seed, 10), {.mass = 0.001});
  const FermionField source =
      random_field(lattice, seed, {.sources = sources, .sites = Sites::even});
  detail::require(solve(dirac.with_mass(0.5), source, {.precision = precision}).report.converged,
                  "wrong result: the solve does not converge");
  const double seconds = seconds_per_cg_iteration(state, dirac, source, precision);
  const Work hop = hop_work(Action::hisq, dirac, storage_of(precision), sources);
  report(state, lattice, {sources, 2 * hop.flops, 2 * hop.least_bytes}, seconds);
}

/// Everything that `plaqos propagator` does after it has the links.
void propagator(State& state, SolvePrecision precision, int size) {
  const Lattice lattice = hypercube(size);
  SolveReport outcome;
  for ([[maybe_unused]] auto pass : state) {
    state.counters["peak_GB"] =
        1e-9 * peak_device_bytes([&] {
          const GaugeField gauge = seeded_gauge(lattice);
          const Hisq dirac(gauge, {.mass = 0.01});
          outcome =
              solve(dirac, point_source(dirac, {0, 0, 0, 0}), {.precision = precision}).report;
        });
  }
  detail::require(outcome.converged, "wrong result: the solve does not converge");
  state.counters["solver_iterations"] = outcome.iterations;
  report(state, lattice, {.sources = 3}, outcome.seconds);
}

/// A whole solve to 1e-10 for Gaussian sources on the even sites.
void solution(State& state, double mass, SolvePrecision precision, int size, int sources) {
  const Lattice lattice = hypercube(size);
  time_solution(state, Hisq(quenched_gauge(lattice), {.mass = mass}),
                random_field(lattice, seed, {.sources = sources, .sites = Sites::even}),
                {.precision = precision});
}

const bool registered = [] {
  for (const int size : {4, 16, 32}) {
    for (const Precision precision : all_precisions) {
      for (const int sources : {1, 3, 12})
        add_hop("hisq_hop", Action::hisq, precision, size, sources);
      add_hop("hisq_hop_13_reals", Action::hisq, precision, size, 1, LinkFormat::reals13);
      for (const int sources : {1, 12}) {
        add_hop("hisq_hop_halo", Action::hisq, precision, size, sources, LinkFormat::automatic,
                {.force_halo = all_directions});
        add_hop("hisq_hop_halo_yzt", Action::hisq, precision, size, sources, LinkFormat::automatic,
                {.force_halo = all_but_x});
      }
      add_hop("staggered_hop", Action::one_link, precision, size, 1);
    }
    for (const int sources : {1, 12}) {
      add("hisq_hop_staged", "single", size, sources,
          [=](State& state) { staged_hop(state, size, sources); });
    }
    add("hisq_smear_level", "double", size, 1, [=](State& state) { smear_level(state, size); });
    add("hisq_operator", "double", size, 1, [=](State& state) { hisq_operator(state, size); });
    for (const SolvePrecision precision : all_solve_precisions) {
      for (const int sources : {1, 12}) {
        add("hisq_cg_iteration", name_of(precision), size, sources,
            [=](State& state) { cg_iteration(state, precision, hypercube(size), sources); });
        add("hisq_cg_iteration_halo", name_of(precision), size, sources, [=](State& state) {
          cg_iteration(state, precision, hypercube(size, {.force_halo = all_directions}), sources);
        });
        for (const double mass : {0.01, 0.002}) {
          add(detail::text("hisq_solution_", mass), name_of(precision), size, sources,
              [=](State& state) { solution(state, mass, precision, size, sources); });
        }
      }
      add("hisq_propagator", name_of(precision), size, 3,
          [=](State& state) { propagator(state, precision, size); });
    }
  }
  for (const Precision precision : all_precisions) {
    add_hop("hisq_hop", Action::hisq, precision, 48, 1);
    add("hisq_hop_t64", name_of(precision), 24, 1, [=](State& state) {
      Hop hop(Action::hisq, Lattice({24, 24, 24, 64}), precision, 1);
      measure(state, hop.dirac.lattice(), hop.work, [&] { hop.run(); });
    });
  }
  return true;
}();

}  // namespace
}  // namespace plaqos::perf
