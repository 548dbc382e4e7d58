#include "harness.hpp"

#include <algorithm>
#include <chrono>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/require.hpp>

namespace plaqos::perf {
namespace {

constexpr int rounds = 7;
constexpr double round_seconds = 0.015;

bool any_failed = false;

int calls_per_round(const Lattice& lattice, const std::function<void()>& call) {
  call();
  const int calls = static_cast<int>(std::ceil(round_seconds / time_calls(lattice, 1, call)));
  if (calls > 1) time_calls(lattice, calls, call);  // lets a GPU reach its clock
  return calls;
}

double median_seconds(const Lattice& lattice, int calls, const std::function<void()>& call) {
  std::array<double, rounds> seconds{};
  for (double& round : seconds) round = time_calls(lattice, calls, call);
  std::sort(seconds.begin(), seconds.end());
  return seconds[rounds / 2];
}

/// A copy far larger than any cache.
struct LargeCopy {
  explicit LargeCopy(const Lattice& on)
      : lattice(on),
        bytes(std::size_t{1} << (detail::has_device_memory() ? 30 : 27)),
        to(lattice.state().allocate("copy target", bytes)),
        from(lattice.state().allocate("copy source", bytes)) {}

  void operator()() const {
    detail::copy_bytes(lattice.queue(), to.data(), detail::Memory::device, from.data(),
                       detail::Memory::device, bytes);
  }

  Lattice lattice;
  std::size_t bytes;
  detail::Buffer to, from;
};

void device_copy(benchmark::State& state) {
  const LargeCopy copy(hypercube(4));
  const double bytes = 2.0 * static_cast<double>(copy.bytes);
  state.counters["GB/s"] = bytes / measure(state, copy.lattice, {.least_bytes = bytes}, copy) / 1e9;
}

class SilentReporter : public benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

const bool registered =
    benchmark::RegisterBenchmark("device_copy", device_copy)->Unit(benchmark::kMicrosecond) !=
    nullptr;

}  // namespace

void add(const std::string& name, const std::string& precision, int size, int sources,
         const std::function<void(benchmark::State&)>& body) {
  add(detail::text(name, '/', precision, '/', size, '/', sources), body);
}

void add(const std::string& full_name, const std::function<void(benchmark::State&)>& body) {
  benchmark::RegisterBenchmark(full_name.c_str(), [body](benchmark::State& state) {
    try {
      body(state);
    } catch (const Error& error) {
      any_failed = true;
      state.SkipWithError(error.what());
    }
  })->Unit(benchmark::kMicrosecond);
}

std::string name_of(Precision precision) {
  return precision == Precision::float64   ? "double"
         : precision == Precision::float32 ? "single"
                                           : "half";
}

std::string name_of(SolvePrecision precision) {
  constexpr std::array names{"auto", "double", "double-single", "double-half"};
  return names.at(static_cast<int>(precision));
}

GaugeField seeded_gauge(const Lattice& lattice) { return random_gauge(lattice, seed, 0.3); }

Lattice hypercube(int size, const LatticeOptions& options) {
  return Lattice({size, size, size, size}, MPI_COMM_WORLD, options);
}

// The slowest rank's time, so that all ranks make the same choices from it.
double time_calls(const Lattice& lattice, int calls, const std::function<void()>& call) {
  lattice.queue().wait();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) call();
  lattice.queue().wait();
  double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  lattice.state().comm.combine(detail::Combine::max, {&seconds, 1});
  return seconds / calls;
}

double seconds_per_call(const Lattice& lattice, const std::function<void()>& call) {
  return median_seconds(lattice, calls_per_round(lattice, call), call);
}

void report(benchmark::State& state, const Lattice& lattice, const Work& work, double seconds) {
  state.counters["us_per_source"] = 1e6 * seconds / work.sources;
  if (work.flops > 0) state.counters["GFLOP/s"] = work.flops / seconds / 1e9;
  if (work.least_bytes > 0) {
    state.counters["least_MB"] = work.least_bytes / 1e6;
    state.counters["copy_share"] = work.least_bytes / seconds / copy_rate(lattice);
  }
}

double measure(benchmark::State& state, const Lattice& lattice, const Work& work,
               const std::function<void()>& call) {
  const int calls = calls_per_round(lattice, call);
  double seconds = 0;
  while (state.KeepRunningBatch(rounds * calls)) seconds = median_seconds(lattice, calls, call);
  report(state, lattice, work, seconds);
  return seconds;
}

double copy_rate(const Lattice& lattice) {
  static const double rate = [&] {
    const LargeCopy copy(lattice);
    return 2.0 * static_cast<double>(copy.bytes) / seconds_per_call(lattice, copy);
  }();
  return rate;
}

void require_close(const FermionField& actual, const FermionField& expected) {
  const Precision precision = actual.shape().precision;
  const double tolerance = precision == Precision::float64   ? 1e-13
                           : precision == Precision::float32 ? 2e-6
                                                             : 3e-4;
  FermionField gap(expected.lattice(), expected.shape());
  if (actual.lattice() == expected.lattice()) {
    copy(gap, actual);
  } else {
    gap.import_sites(actual.export_sites());
  }
  axpby(-1, expected, 1, gap);
  const std::vector<double> errors = norm2(gap);
  const std::vector<double> sizes = norm2(expected);
  for (std::size_t s = 0; s < sizes.size(); ++s) {
    const double error = std::sqrt(errors[s] / sizes[s]);
    detail::require(error <= tolerance, "wrong result: source ", s, " is off by ", error);
  }
}

}  // namespace plaqos::perf

int main(int argc, char** argv) {
  const plaqos::Runtime runtime(argc, argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  // The harness chooses the repetitions itself, the same on every rank, so one pass is enough.
  std::string one_pass = "--benchmark_min_time=1e-9";
  std::string no_file = "--benchmark_out=";
  std::vector<char*> arguments(argv, argv + argc);
  arguments.insert(arguments.begin() + 1, one_pass.data());
  if (rank != 0) arguments.push_back(no_file.data());
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;

  benchmark::AddCustomContext("backend", plaqos::detail::backend_name());
  plaqos::perf::SilentReporter silent;
  benchmark::RunSpecifiedBenchmarks(rank == 0 ? nullptr : &silent);
  benchmark::Shutdown();
  return plaqos::perf::any_failed ? 1 : 0;
}
