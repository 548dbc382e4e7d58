#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <map>
#include <plaqos/plaqos.hpp>
#include <string>

namespace plaqos::perf {

using benchmark::State;

inline constexpr std::uint64_t seed = 1;
inline constexpr std::array all_precisions{Precision::float64, Precision::float32,
                                           Precision::fixed16};
inline constexpr std::array all_solve_precisions{
    SolvePrecision::double_only, SolvePrecision::double_single, SolvePrecision::double_half};
inline constexpr std::array<bool, 4> all_directions{true, true, true, true},
    all_but_x{false, true, true, true};

/// Adds the benchmark `<name>/<precision>/<size>/<sources>`. Every family also has a row of size 4,
/// which the tests run. If `body` throws, plaqos-perf says why and ends with status 1.
void add(const std::string& name, const std::string& precision, int size, int sources,
         const std::function<void(benchmark::State&)>& body);

/// The same for a row with a name of another form.
void add(const std::string& full_name, const std::function<void(benchmark::State&)>& body);

std::string name_of(Precision precision);
std::string name_of(SolvePrecision precision);

Lattice hypercube(int size, const LatticeOptions& options = {});

/// Random links that are the same on every lattice of one size.
GaugeField seeded_gauge(const Lattice& lattice);

/// What one call does on this rank, for all its sources together.
struct Work {
  int sources = 1;
  double flops = 0;
  double least_bytes = 0;
};

/// Seconds for each of `calls` calls queued back to back, on the slowest rank.
double time_calls(const Lattice& lattice, int calls, const std::function<void()>& call);

/// Seconds for one call: the median of seven rounds of calls queued back to back, after a warm-up.
double seconds_per_call(const Lattice& lattice, const std::function<void()>& call);

/// Sets the counters us_per_source, GFLOP/s, least_MB and copy_share.
void report(benchmark::State& state, const Lattice& lattice, const Work& work, double seconds);

/// Times `call` as the benchmark's body, reports it, and returns its seconds.
double measure(benchmark::State& state, const Lattice& lattice, const Work& work,
               const std::function<void()>& call);

/// Bytes read and written each second by a large copy in device memory, measured once in each run.
double copy_rate(const Lattice& lattice);

/// Throws unless each source of `actual` is within what rounding in its precision may do to one
/// application of an operator. The lattice of `expected` may differ in its halos.
void require_close(const FermionField& actual, const FermionField& expected);

/// The most device memory that `action` holds at once, in bytes, beyond what was held before it.
double peak_device_bytes(const std::function<void()>& action);

/// How often `action` launches each kernel, by its label.
std::map<std::string, int> launch_counts(const std::function<void()>& action);

}  // namespace plaqos::perf
