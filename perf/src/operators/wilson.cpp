#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/precision.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/operators/wilson/detail/wilson_dirac.hpp>

#include "harness.hpp"
#include "solver_timing.hpp"

namespace plaqos::perf {
namespace {

constexpr WilsonOptions wilson{.kappa = 0.13};
constexpr WilsonOptions clover{.kappa = 0.13, .csw = 1.769};
constexpr WilsonOptions twisted{.kappa = 0.13, .csw = 1.769, .mu = 0.01};
// On the quenched links, the critical kappa for this csw is 0.1352.
constexpr WilsonOptions maximal_twist{.kappa = 0.1352, .csw = 1.769, .mu = 0.02};
constexpr WilsonOptions untwisted{.kappa = 0.1335, .csw = 1.769};

template <class T>
WilsonOptions with(WilsonOptions options, T WilsonOptions::*option, std::type_identity_t<T> value) {
  options.*option = value;
  return options;
}

/// The clover term counts with its 54 reals, whichever way it is inverted.
Work hop_work(const Wilson& dirac, Precision precision, int sources) {
  const double sites = static_cast<double>(dirac.lattice().local_volume()) / 2;
  const bool has_clover = dirac.options().csw != 0;
  const int reals = 8 * detail::reals_of(dirac.options().link_format) +
                    (has_clover ? 2 * detail::clover_reals : 0);
  const int spinors = sources * components_of(dirac.kind()) / 4;
  return {sources, sites * spinors * (has_clover ? 1872 : 1320),
          sites * (reals * detail::real_bytes(precision) +
                   8 * spinors * detail::vector_bytes(precision))};
}

/// The first kernel of the even-odd form: the hop, and then the inverse of any clover term. It is
/// checked against the two apart, in double precision with links of 18 reals and no forced halo.
void hop(State& state, const Lattice& lattice, const WilsonOptions& options, Precision precision,
         int sources) {
  const Wilson dirac(seeded_gauge(lattice), options);
  const FermionField in =
      random_field(lattice, seed, {dirac.kind(), sources, Sites::odd, precision});
  const FermionField out(lattice, {dirac.kind(), sources, Sites::even, precision});
  const auto fused = options.csw != 0 ? detail::Fused::inverse_on_hop : detail::Fused::nothing;
  const auto run = [&] {
    static_cast<const detail::WilsonDirac&>(dirac.implementation())
        .hop({fused, Dagger::no, out.span(), 1, in.span()});
  };
  run();
  {
    const Lattice plain(lattice.extents());
    const Wilson exact(seeded_gauge(plain),
                       with(options, &WilsonOptions::link_format, LinkFormat::reals18));
    FermionField expected(plain, {dirac.kind(), sources, Sites::even});
    exact.hop(expected, random_field(plain, seed, {dirac.kind(), sources, Sites::odd}));
    if (options.csw != 0) exact.apply_site_inverse(expected, FermionField(expected));
    require_close(out, expected);
  }
  const double seconds = measure(state, lattice, hop_work(dirac, precision, sources), run);
  state.counters["ps_per_site"] =
      2e12 * seconds / sources / static_cast<double>(lattice.local_volume());
}

void add_hop(const std::string& name, const WilsonOptions& options, Precision precision, int size,
             int sources, const LatticeOptions& lattice_options = {}) {
  add(name, name_of(precision), size, sources, [=](State& state) {
    hop(state, hypercube(size, lattice_options), options, precision, sources);
  });
}

void cg_iteration(State& state, SolvePrecision precision, int size, int sources) {
  const Lattice lattice = hypercube(size);
  // So light that the solve goes on for as long as it is timed.
  const Wilson dirac(quenched_gauge(lattice), with(maximal_twist, &WilsonOptions::mu, 0.001));
  const FermionField source = random_field(lattice, seed, {dirac.kind(), sources, Sites::even});
  const SolveOptions options{.solver = Solver::cg, .precision = precision};
  detail::require(solve(dirac.with_kappa(0.08), source, options).report.converged,
                  "wrong result: the solve does not converge");
  const double seconds = seconds_per_cg_iteration(state, dirac, source, precision);
  const Work one = hop_work(dirac, storage_of(precision), sources);
  report(state, lattice, {sources, 4 * one.flops, 4 * one.least_bytes}, seconds);
}

/// A whole solve to a true residual of 1e-10, for Gaussian sources.
void solution(State& state, const WilsonOptions& options, const SolveOptions& how, int size,
              int sources) {
  const Lattice lattice = hypercube(size);
  const Wilson dirac(quenched_gauge(lattice), options);
  time_solution(state, dirac, random_field(lattice, seed, {dirac.kind(), sources}), how);
}

void add_hops(Precision precision, int size) {
  for (const int sources : {1, 12}) {
    add_hop("wilson_hop", wilson, precision, size, sources);
    add_hop("clover_hop", clover, precision, size, sources);
    add_hop("twisted_clover_hop", twisted, precision, size, sources);
  }
  for (const LinkFormat format : {LinkFormat::reals8, LinkFormat::reals12, LinkFormat::reals18}) {
    add_hop(detail::text("wilson_hop_", detail::reals_of(format), "_reals"),
            with(wilson, &WilsonOptions::link_format, format), precision, size, 1);
  }
  // The inverse that this back end does not choose.
  const auto other = detail::tuning().clover_inverse == CloverInverse::dynamic
                         ? CloverInverse::stored
                         : CloverInverse::dynamic;
  const std::string suffix = other == CloverInverse::stored ? "_hop_stored" : "_hop_dynamic";
  for (const auto& [name, options] : {std::pair{"clover", clover}, {"twisted_clover", twisted}}) {
    add_hop(name + suffix, with(options, &WilsonOptions::clover_inverse, other), precision, size,
            1);
  }
  add_hop("doublet_hop", with(twisted, &WilsonOptions::epsilon, 0.005), precision, size, 1);
  for (const int sources : {1, 12}) {
    add_hop("twisted_clover_hop_halo", twisted, precision, size, sources,
            {.force_halo = all_directions});
    add_hop("twisted_clover_hop_halo_yzt", twisted, precision, size, sources,
            {.force_halo = all_but_x});
  }
}

void add_other_shapes(Precision precision) {
  for (const auto& [name, options] :
       {std::pair{"wilson_hop", wilson}, std::pair{"twisted_clover_hop", twisted}}) {
    add_hop(name, options, precision, 48, 1);
    add(name + std::string("_t64"), name_of(precision), 24, 1,
        [precision, action = options](State& state) {
          hop(state, Lattice({24, 24, 24, 64}), action, precision, 1);
        });
  }
}

void add_solves(SolvePrecision precision, int size) {
  const auto add_solution = [&](const char* name, const WilsonOptions& options, Solver solver,
                                int sources) {
    add(name, name_of(precision), size, sources, [=](State& state) {
      solution(state, options, {.solver = solver, .precision = precision}, size, sources);
    });
  };
  for (const int sources : {1, 12}) {
    add("twisted_clover_cg_iteration", name_of(precision), size, sources,
        [=](State& state) { cg_iteration(state, precision, size, sources); });
    add_solution("twisted_clover_solution", maximal_twist, Solver::automatic, sources);
  }
  add_solution("clover_cg_solution", untwisted, Solver::cg, 1);
  add_solution("clover_bicgstab_solution", untwisted, Solver::bicgstab, 1);
  add_solution("clover_gcr_solution", untwisted, Solver::gcr, 1);
}

const bool registered = [] {
  for (const int size : {4, 16, 32}) {
    for (const Precision precision : all_precisions) add_hops(precision, size);
    for (const SolvePrecision precision : all_solve_precisions) {
      add_solves(precision, size);
    }
  }
  for (const Precision precision : all_precisions) add_other_shapes(precision);
  return true;
}();

}  // namespace
}  // namespace plaqos::perf
