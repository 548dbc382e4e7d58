// The memory that the library plans with, against what Kokkos's tool hooks see it take.

#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <map>

#include "support/wilson.hpp"

namespace plaqos::test {
namespace {

// The hooks are plain functions, so they share this.
struct {
  std::map<const void*, double> live;
  double held = 0, peak = 0;
} watch;

double peak_bytes(const std::function<void()>& action) {
  namespace tools = Kokkos::Tools::Experimental;
  action();  // makes the lattice's workspaces and the operator's rounded links
  const auto before = tools::get_callbacks();
  watch = {};
  tools::set_allocate_data_callback([](auto, auto, const void* address, std::uint64_t bytes) {
    watch.held += watch.live[address] = static_cast<double>(bytes);
    watch.peak = std::max(watch.peak, watch.held);
  });
  tools::set_deallocate_data_callback([](auto, auto, const void* address, auto) {
    watch.held -= std::exchange(watch.live[address], 0);
  });
  action();
  tools::set_callbacks(before);
  return watch.peak;
}

/// The gigabytes that follow `words` in the error of `action`, in bytes.
double stated_bytes(const std::string& words, const std::function<void()>& action) {
  const std::string message = error_of(action);
  return 1e9 * std::stod(message.substr(message.find(words) + words.size()));
}

void expect_bounded(const DiracOperator& dirac, Solver solver) {
  const FermionField b = random_field(dirac.lattice(), 1, {dirac.kind(), 3});
  for (const SolvePrecision precision : all_solve_precisions) {
    SolveOptions options{
        .max_iterations = 12, .solver = solver, .precision = precision, .most_bytes = 1};
    const auto run = [&] { (void)solve(dirac, b, options); };
    const double each = stated_bytes("one source needs ", run);
    options.most_bytes.reset();
    const double work = (peak_bytes(run) - static_cast<double>(b.buffer().bytes())) / 3;
    SCOPED_TRACE(testing::PrintToString(std::tuple(dirac.kind(), solver, precision)));
    EXPECT_LE(work, each);
    EXPECT_GT(work, each / 2);
  }
}

TEST(MemoryLimitsAlone, ASolveTakesNoMoreThanItPlans) {
  const GaugeField gauge = random_gauge(Lattice({4, 4, 4, 8}), 1, 0.5);
  const Staggered staggered(gauge, {0.1});
  const Wilson wilson(gauge, twisted_clover);
  for (const Solver solver : {Solver::cg, Solver::bicgstab, Solver::gcr}) {
    expect_bounded(staggered, solver);
    expect_bounded(staggered.with_mass(0), solver);
    expect_bounded(wilson, solver);
  }
  expect_bounded(Deflated(staggered, 4), Solver::automatic);
  expect_bounded(Deflated(wilson, 4), Solver::automatic);
  const Multigrid multigrid(wilson, {.setup_iterations = 0});
  expect_bounded(multigrid, Solver::automatic);
  expect_bounded(multigrid.with_epsilon(0.1), Solver::automatic);
}

TEST(MemoryLimitsAlone, ASearchForModesTakesNoMoreThanItPlans) {
  const Staggered dirac(hot_gauge(Lattice({4, 4, 8, 8})), {});
  for (const int count : {1, 100}) {
    const double planned =
        stated_bytes("takes ", [&] { (void)lowest_modes(dirac, count, {.most_bytes = 1}); });
    const double peak = peak_bytes([&] { (void)lowest_modes(dirac, count); });
    EXPECT_LE(peak, planned);
    EXPECT_LE(peak, (1.5 * count + 240) * 512 * 24);
  }
}

}  // namespace
}  // namespace plaqos::test
