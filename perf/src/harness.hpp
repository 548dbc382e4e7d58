#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <plaqos/plaqos.hpp>
#include <string>

namespace plaqos::perf {

/// Adds the benchmark `<name>/<precision>/<size>/<sources>`. Every family also has a row of size 4,
/// which the tests run. If `body` throws, plaqos-perf says why and ends with status 1.
void add(const std::string& name, const std::string& precision, int size, int sources,
         const std::function<void(benchmark::State&)>& body);

/// The same for a row with a name of another form.
void add(const std::string& full_name, const std::function<void(benchmark::State&)>& body);

std::string name_of(Precision precision);
std::string name_of(SolvePrecision precision);

Lattice hypercube(int size, const LatticeOptions& options = {});

/// What one call does on this rank, for all its sources together.
struct Work {
  int sources = 1;
  double flops = 0;
  double least_bytes = 0;
};

/// Seconds for one call: the median of seven rounds of calls queued back to back, after a warm-up.
double seconds_per_call(const Lattice& lattice, const std::function<void()>& call);

/// Sets the counters us_per_source, GFLOP/s, least_MB and copy_share.
void report(benchmark::State& state, const Lattice& lattice, const Work& work, double seconds);

/// Times `call` as the benchmark's body, reports it, and returns its seconds.
double measure(benchmark::State& state, const Lattice& lattice, const Work& work,
               const std::function<void()>& call);

/// Bytes read and written each second by a large copy in device memory, measured once in each run.
double copy_rate(const Lattice& lattice);

/// Throws unless |actual - expected| <= tolerance |expected| for every source.
void require_close(const FermionField& actual, const FermionField& expected, double tolerance);

/// What rounding may do to one application of an operator, in that measure.
double rounding(Precision precision);

/// The most device memory that `action` holds at once, in bytes, beyond what was held before it.
double peak_device_bytes(const std::function<void()>& action);

}  // namespace plaqos::perf
