// What the library does as a guest in a Kokkos program, as Kokkos's tool hooks see it.

#include <gtest/gtest.h>
#include <malloc.h>

#include <map>
#include <plaqos/fields/kokkos_accessors.hpp>
#include <plaqos/fields/kokkos_views.hpp>
#include <set>

#include "support/command.hpp"
#include "support/support.hpp"

namespace plaqos::test {
namespace {

namespace tools = Kokkos::Tools::Experimental;
using Space = Kokkos::DefaultExecutionSpace;

struct Events {
  std::map<std::string, std::set<std::uint32_t>> kernels;  ///< with the instances that they ran on
  std::set<std::string> views;
  std::map<const void*, std::string> unfreed;
  std::vector<bool> regions;  ///< that are open: whether each holds a solver's iterations
  /// What happened within such regions.
  struct {
    int kernels = 0;
    std::multiset<std::string> allocations, global_fences;
  } iterating;

  bool is_iterating() const { return std::ranges::count(regions, true) > 0; }
};

// The hooks are plain functions, so they share this.
Events seen;

void on_kernel(const char* label, std::uint32_t instance, std::uint64_t* /*handle*/) {
  seen.kernels[label].insert(instance);
  if (seen.is_iterating()) ++seen.iterating.kernels;
}

void on_allocate(Kokkos_Profiling_SpaceHandle /*space*/, const char* label, const void* address,
                 std::uint64_t bytes) {
  if (bytes == 0) return;  // Kokkos asks for that much scratch memory in each launch of teams
  if (seen.is_iterating()) seen.iterating.allocations.insert(label);
  seen.views.insert(label);
  // Kokkos keeps its own scratch memory until it ends.
  if (!std::string_view(label).starts_with("Kokkos::")) seen.unfreed[address] = label;
}

void on_free(Kokkos_Profiling_SpaceHandle /*space*/, const char* /*label*/, const void* address,
             std::uint64_t /*bytes*/) {
  seen.unfreed.erase(address);
}

void on_fence(const char* label, std::uint32_t instance, std::uint64_t* /*handle*/) {
  // Instances count from 1; 0 and the largest number stand for a whole device.
  constexpr std::uint32_t number_bits = 0x1FFFF;
  const bool is_global = (instance & number_bits) == 0 || (instance & number_bits) == number_bits;
  if (is_global && seen.is_iterating() && !std::string_view(label).starts_with("Kokkos::Tools")) {
    seen.iterating.global_fences.insert(label);
  }
}

void on_push(const char* label) {
  seen.regions.push_back(std::string_view(label).starts_with("plaqos::iterate"));
}

void on_pop() { seen.regions.pop_back(); }

Events events_of(const std::function<void()>& action) {
  const auto before = tools::get_callbacks();
  seen = {};
  tools::set_begin_parallel_for_callback(on_kernel);
  tools::set_begin_parallel_reduce_callback(on_kernel);
  tools::set_begin_parallel_scan_callback(on_kernel);
  tools::set_allocate_data_callback(on_allocate);
  tools::set_deallocate_data_callback(on_free);
  tools::set_begin_fence_callback(on_fence);
  tools::set_push_region_callback(on_push);
  tools::set_pop_region_callback(on_pop);
  EXPECT_EQ(error_of(action), "no error");
  tools::set_callbacks(before);
  EXPECT_TRUE(seen.regions.empty());
  return seen;
}

Space own_instance() {
#if KOKKOS_VERSION >= 40000
  return Kokkos::Experimental::partition_space(Space(), 1)[0];
#else
  return {};
#endif
}

void identity(FermionField& out, const FermionField& in) { copy(out, in); }

MultigridOptions tiny_multigrid() {
  return {.levels = 3,
          .coarsenings = {{.test_vectors = 2, .smoothing_steps = 1}, {.test_vectors = 2}},
          .setup_iterations = 0,
          .link_precision = Precision::fixed16};
}

/// A little of everything, on a lattice that is gone at the end.
void use_the_library(const LatticeOptions& options) {
  const Lattice lattice({4, 4, 4, 4}, MPI_COMM_SELF, options);
  GaugeField gauge = random_gauge(lattice, 1, 0.3);
  heat_bath(gauge, {.beta = 6, .sweeps = 1});
  const TemporaryFolder folder;
  write_gauge(folder.path("links"), gauge);
  gauge = read_gauge(folder.path("links"), MPI_COMM_SELF, {.lattice = options});

  const Hisq hisq(gauge, {.mass = 0.5});
  const FermionField x =
      solve(hisq, point_source(hisq, {1, 0, 0, 0}), {.tolerance = 1e-3}).solution;
  write_npy(folder.path("x.npy"), x);
  time_slice_norm2(x);
  const FermionField even = random_field(lattice, 2, {.sites = Sites::even});
  (void)solve_multi_shift(hisq, even, {0, 1}, {.tolerance = 1e-3});
  const CustomOperator custom(
      lattice, [&](FermionField& out, const FermionField& in) { hisq.apply_schur(out, in); },
      {.sites = Sites::even, .spectrum = Spectrum::positive});
  (void)solve(Preconditioned(custom, identity, Sites::even), even,
              {.max_iterations = 2, .solver = Solver::cg});

  MomentumField momenta = random_momenta(lattice, 3);
  HisqForce(lattice).add(momenta, 0.1, gauge, x, std::vector<ForceTerm>(3));
  add_wilson_gauge_force(momenta, 0.1, gauge, 6);
  evolve_links(gauge, 1 / kinetic_energy(momenta), momenta);
  const Kokkos::View<Kokkos::complex<double>* [4][3][3]> view(
      Kokkos::view_alloc(Kokkos::WithoutInitializing, "plaqos::the test's own"), lattice.volume());
  export_view(view, momenta);
  import_view(momenta, view);

  const Wilson wilson(gauge, {.csw = 1, .mu = 0.1});
  const FermionField spinor = random_field(lattice, 4, {FermionKind::wilson});
  for (const Solver solver : {Solver::cg, Solver::bicgstab, Solver::gcr}) {
    (void)solve(wilson, spinor, {.max_iterations = 2, .solver = solver});
  }
  const Multigrid multigrid(wilson, tiny_multigrid());
  (void)solve(multigrid.with_mu(-0.1), spinor, {.max_iterations = 2});
  EXPECT_ERROR(solve(hisq, spinor), "another kind");
}

TEST(MannersAlone, EverythingIsLabelledNothingLeaksAndNothingIsPrinted) {
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const Events events = events_of([] {
    use_the_library({.force_halo = {false, false, true, true}, .transport = Transport::staged});
  });
  const std::string printed =
      testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr();
  EXPECT_EQ(printed, "");

  // Kokkos names the kernels and the scratch memory of its own copies itself.
  const auto is_labelled = [](const std::string& label) {
    return label.starts_with("plaqos::") || label.starts_with("Kokkos::");
  };
  EXPECT_GT(events.kernels.size(), 40);
  for (const auto& kernel : events.kernels) EXPECT_TRUE(is_labelled(kernel.first)) << kernel.first;
  EXPECT_GT(events.views.size(), 30);
  for (const std::string& label : events.views) EXPECT_TRUE(is_labelled(label)) << label;
  for (const auto& view : events.unfreed) ADD_FAILURE() << view.second << " is never freed";
}

TEST(MannersAlone, EveryKernelRunsOnTheCallersInstance) {
  const Space own = own_instance();
  const std::uint32_t id = tools::device_id(own);
  if (id == tools::device_id(Space())) GTEST_SKIP() << "this Kokkos has only one instance";
  const Events events = events_of([&] { use_the_library({.queue = queue_on(own)}); });
  EXPECT_GT(events.kernels.size(), 40);
  for (const auto& [label, instances] : events.kernels) EXPECT_EQ(instances, std::set{id}) << label;

  const Lattice here({2, 2, 2, 2}, MPI_COMM_SELF, {.queue = queue_on(own)});
  EXPECT_EQ(tools::device_id(execution_space(here)), id);
  EXPECT_ERROR(dot(FermionField(here), FermionField(Lattice(here.extents(), MPI_COMM_SELF))),
               "queues differ");
}

/// Shows `check` the events of the very first solve of each kind, on a lattice of its own.
void check_first_solves(const std::function<void(const Events&)>& check) {
  using Solve = std::function<SolveResult(const GaugeField&, SolvePrecision)>;
  const auto by = [](Solver solver, const std::function<DiracOperator(const GaugeField&)>& make) {
    return [=](const GaugeField& gauge, SolvePrecision precision) {
      const DiracOperator dirac = make(gauge);
      const FermionField x = random_field(gauge.lattice(), 2, {dirac.kind(), 5});
      FermionField b = x, guess = x;
      dirac.apply(b, x);
      // The better its guess, the sooner a source is done and leaves the batch.
      Values values = x.export_sites();
      for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] *= 1 + std::array{1e-5, 1.0, 1e-5, 1e-3, 1e-3}[5 * i / values.size()];
      }
      guess.import_sites(values);
      const SolveResult result = solve(dirac, b, guess, {1e-6, 100, solver, precision});
      EXPECT_LT(result.report.sources[0].iterations, result.report.sources[1].iterations);
      return result;
    };
  };
  const auto hisq = [](const GaugeField& gauge) { return Hisq(gauge, {.mass = 1}); };
  const auto wilson = [](const GaugeField& gauge) {
    return Wilson(gauge, {.kappa = 0.1, .csw = 1, .mu = 0.1});
  };
  const auto custom = [](const GaugeField& gauge) {
    const StaggeredOperator dirac = Staggered(gauge, {.mass = 1});
    // What the caller's map takes when it is first used is the caller's affair.
    for (const Precision precision : all_precisions) {
      FermionField in(gauge.lattice(), {.precision = precision}), out = in;
      dirac.apply(out, in);
    }
    return CustomOperator(gauge.lattice(), dirac);
  };
  const auto preconditioned = [&](const GaugeField& gauge) {
    return Preconditioned(hisq(gauge), identity, Sites::even);
  };
  const std::map<std::string, Solve> solves{
      {"CG", by(Solver::cg, hisq)},
      {"normal CG", by(Solver::cg, wilson)},
      {"BiCGStab", by(Solver::bicgstab, wilson)},
      {"GCR", by(Solver::gcr, wilson)},
      {"multigrid",
       by(Solver::multigrid,
          [&](const GaugeField& gauge) { return Multigrid(wilson(gauge), tiny_multigrid()); })},
      {"custom", by(Solver::cg, custom)},
      {"preconditioned CG", by(Solver::cg, preconditioned)},
      {"preconditioned BiCGStab", by(Solver::bicgstab, preconditioned)},
      {"preconditioned GCR", by(Solver::gcr, preconditioned)},
      {"multi-shift", [&](const GaugeField& gauge, SolvePrecision precision) {
         return solve_multi_shift(hisq(gauge),
                                  random_field(gauge.lattice(), 2, {.sites = Sites::even}),
                                  {0, 1, 30}, {.precision = precision});
       }}};

  for (const auto& named : solves) {
    for (const SolvePrecision precision : all_solve_precisions) {
      SCOPED_TRACE(named.first + ", precision " + std::to_string(static_cast<int>(precision)));
      const Lattice lattice(
          {4, 4, 4, 4}, MPI_COMM_SELF,
          {.force_halo = {true, false, false, true},
           .transport = precision == SolvePrecision::double_single ? Transport::staged
                                                                   : Transport::automatic,
           .queue = queue_on(own_instance())});
      const GaugeField gauge = random_gauge(lattice, 1, 0.3);
      const Events events =
          events_of([&] { EXPECT_TRUE(named.second(gauge, precision).report.converged); });
      EXPECT_GT(events.iterating.kernels, 20);
      check(events);
    }
  }
}

/// The events of `step`, as if it were an iteration of a solver.
Events events_of_iteration(const std::function<void()>& step) {
  return events_of([&] {
    Kokkos::Profiling::pushRegion("plaqos::iterate in a test");
    step();
    Kokkos::Profiling::popRegion();
  });
}

Events events_of_second_force() {
  const Lattice lattice(
      {4, 4, 4, 4}, MPI_COMM_SELF,
      {.force_halo = {false, false, false, true}, .queue = queue_on(own_instance())});
  const GaugeField gauge = random_gauge(lattice, 1, 0.3);
  const FermionField x = random_field(lattice, 3);
  const HisqForce force(lattice);
  MomentumField momenta(lattice);
  const auto step = [&] { force.add(momenta, 1, gauge, x, {{}}); };
  step();
  return events_of_iteration(step);
}

const std::multiset<std::string> none;

TEST(MannersAlone, NoIterationAllocates) {
  const Lattice lattice({2, 2, 2, 2}, MPI_COMM_SELF);
  ASSERT_NE(events_of_iteration([&] { (void)FermionField(lattice); }).iterating.allocations, none);
  const auto check = [](const Events& events) { EXPECT_EQ(events.iterating.allocations, none); };
  check_first_solves(check);
  check(events_of_second_force());
}

TEST(MannersAlone, NoIterationFencesTheWholeDevice) {
  if (events_of_iteration([] { Kokkos::fence(); }).iterating.global_fences.empty()) {
    GTEST_SKIP() << "this Kokkos does not tell tools of fences";
  }
  const auto check = [](const Events& events) { EXPECT_EQ(events.iterating.global_fences, none); };
  check_first_solves(check);
  check(events_of_second_force());
}

TEST(MemoryAlone, StaysFlatOverFiveThousandOperatorsAndMultigridSetUps) {
  const Lattice lattice({4, 4, 4, 4}, MPI_COMM_SELF);
  const GaugeField gauge = random_gauge(lattice, 1, 0.3);
  const auto expect_solves = [&](const DiracOperator& dirac) {
    const FermionField b = random_field(lattice, 2, {dirac.kind(), 1, Sites::even});
    EXPECT_TRUE(solve(dirac, b, {.tolerance = 0.1}).report.converged);
  };
  const auto rounds = [&](int count) {
    for (int round = 0; round < count; ++round) {
      const bool is_dear = round % 100 == 0;
      const Wilson wilson(
          gauge, {.kappa = 0.01, .csw = is_dear ? 1.0 : 0.0, .link_format = LinkFormat::reals18});
      const MultigridOptions cheap{.coarsenings = {{.test_vectors = 1, .smoothing_steps = 8}},
                                   .setup_iterations = 0};
      expect_solves(Multigrid(wilson, is_dear ? tiny_multigrid() : cheap));
      if (is_dear) expect_solves(Hisq(gauge, {.mass = 9}));
    }
  };
  rounds(2);  // makes the lattice's workspaces
  const auto heap_bytes = [] { return static_cast<double>(mallinfo2().uordblks); };
  const double before = heap_bytes();
  EXPECT_EQ(events_of([&] { rounds(5000); }).unfreed.size(), 0);
  // Half the smallest block of the heap in each round.
  EXPECT_LT(heap_bytes() - before, 5000 * 16);
}

}  // namespace
}  // namespace plaqos::test
