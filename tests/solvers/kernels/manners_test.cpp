// What the library does as a guest in a Kokkos program, as Kokkos's tool hooks see it.

#include <gtest/gtest.h>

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
  int allocations = 0;
  int global_fences = 0;
};

// The hooks are plain functions, so they share this.
Events seen;

void on_kernel(const char* label, std::uint32_t instance, std::uint64_t* /*handle*/) {
  seen.kernels[label].insert(instance);
}

void on_allocate(Kokkos_Profiling_SpaceHandle /*space*/, const char* label, const void* address,
                 std::uint64_t bytes) {
  if (bytes == 0) return;  // Kokkos asks for that much scratch memory in each launch of teams
  ++seen.allocations;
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
  if (is_global && !std::string_view(label).starts_with("Kokkos::Tools")) ++seen.global_fences;
}

Events events_of(const std::function<void()>& action) {
  const auto before = tools::get_callbacks();
  seen = {};
  tools::set_begin_parallel_for_callback(on_kernel);
  tools::set_begin_parallel_reduce_callback(on_kernel);
  tools::set_begin_parallel_scan_callback(on_kernel);
  tools::set_allocate_data_callback(on_allocate);
  tools::set_deallocate_data_callback(on_free);
  tools::set_begin_fence_callback(on_fence);
  EXPECT_EQ(error_of(action), "no error");
  tools::set_callbacks(before);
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

/// Expects each kind of solve to cause as many `events` in 15 iterations as in 2.
void expect_none_inside_iterations(int Events::*events) {
  const Lattice lattice(
      {4, 4, 4, 4}, MPI_COMM_SELF,
      {.force_halo = {false, false, false, true}, .queue = queue_on(own_instance())});
  const GaugeField gauge = random_gauge(lattice, 1, 0.3);
  const Hisq hisq(gauge, {.mass = 0.1});
  const Wilson wilson(gauge, {.kappa = 0.13, .csw = 1, .mu = 0.01});
  const CustomOperator custom(
      lattice, [&](FermionField& out, const FermionField& in) { hisq.apply_schur(out, in); },
      {.sites = Sites::even, .spectrum = Spectrum::positive});
  const FermionField even = random_field(lattice, 2, {.sites = Sites::even});

  const auto expect_none = [&](const char* name, const std::function<SolveResult(int)>& solve_for) {
    const auto count = [&](int limit) {
      return events_of([&] { EXPECT_EQ(solve_for(limit).report.iterations, limit) << name; }).*
             events;
    };
    count(2);  // what a lattice or an operator keeps, it makes when first used
    EXPECT_EQ(count(15), count(2)) << name;
  };
  const auto expect_none_in = [&](const char* name, const DiracOperator& dirac, Solver solver) {
    const FermionField source = random_field(lattice, 2, {dirac.kind(), 1, Sites::even});
    expect_none(name, [&](int limit) {
      return solve(dirac, source, {.tolerance = 1e-30, .max_iterations = limit, .solver = solver});
    });
  };
  expect_none_in("CG", hisq, Solver::cg);
  expect_none_in("normal CG", wilson, Solver::cg);
  expect_none_in("BiCGStab", hisq, Solver::bicgstab);
  expect_none_in("GCR", wilson, Solver::gcr);
  expect_none_in("multigrid", Multigrid(wilson, tiny_multigrid()), Solver::multigrid);
  expect_none_in("custom", custom, Solver::cg);
  expect_none_in("preconditioned", Preconditioned(hisq, identity, Sites::even), Solver::cg);
  expect_none("multi-shift", [&](int limit) {
    return solve_multi_shift(hisq, even, {0.1, 0.11},
                             {.max_iterations = limit, .precision = SolvePrecision::double_half});
  });

  const HisqForce force(lattice);
  MomentumField momenta(lattice);
  const FermionField x = random_field(lattice, 3);
  const auto step = [&] { force.add(momenta, 1, gauge, x, {{}}); };
  step();
  EXPECT_EQ(events_of(step).*events, 0) << "force";
}

TEST(MannersAlone, NoIterationAllocates) { expect_none_inside_iterations(&Events::allocations); }

TEST(MannersAlone, NoIterationFencesTheWholeDevice) {
  if (events_of([] { Kokkos::fence(); }).global_fences == 0) {
    GTEST_SKIP() << "this Kokkos does not tell tools of fences";
  }
  expect_none_inside_iterations(&Events::global_fences);
}

TEST(MannersAlone, MemoryStaysFlatOverThousandsOfOperatorsOnOneLattice) {
  const Lattice lattice({4, 4, 4, 4}, MPI_COMM_SELF);
  const GaugeField gauge = random_gauge(lattice, 1, 0.3);
  const auto build_solve_and_destroy = [&](int round) {
    const DiracOperator dirac =
        round % 100 == 0   ? DiracOperator(Hisq(gauge, {.mass = 9}))
        : round % 100 == 1 ? DiracOperator(Wilson(gauge, {.kappa = 0.01, .csw = 1}))
                           : Staggered(gauge, {.mass = 9, .link_format = LinkFormat::reals18});
    const FermionField b = random_field(lattice, round, {dirac.kind(), 1, Sites::even});
    const DiracOperator used = round % 200 == 1 ? Multigrid(dirac, tiny_multigrid()) : dirac;
    ASSERT_TRUE(solve(used, b, {.tolerance = 0.1}).report.converged);
  };
  build_solve_and_destroy(0);
  const Events events = events_of([&] {
    for (int round = 0; round < 5000; ++round) build_solve_and_destroy(round);
  });
  EXPECT_EQ(events.unfreed.size(), 0);
}

}  // namespace
}  // namespace plaqos::test
