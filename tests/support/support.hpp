#pragma once

#include <functional>
#include <plaqos/plaqos.hpp>
#include <string>

#include "oracle/plain.hpp"

// Tests run on any rank grid. Every rank holds the same *global* arrays, in the order of
// `export_sites`, and these helpers carry them to and from fields.

namespace plaqos::test {

using oracle::Values;

int rank();
int ranks();

/// What the command line asked for.
const LatticeOptions& requested_options();

/// The requested options for a lattice of fixed extents: any grid, if the requested one does not
/// fit.
LatticeOptions options_for(const Coordinates& extents);

/// A lattice on the requested grid, with each extent grown until the grid fits. The default has
/// odd local extents, and ones under three, on most grids.
Lattice make_lattice(Coordinates at_least = {4, 2, 6, 6});

/// On this rank alone, with a halo in direction mu if bit mu of `set` is 1.
Lattice lattice_with_halos(const Coordinates& extents, int set);

/// Hot links have modes all the way down to 0.
inline GaugeField hot_gauge(const Lattice& lattice, std::uint64_t seed = 1) {
  return random_gauge(lattice, seed, 10);
}

GaugeField to_gauge(const Lattice& lattice, const Values& global);
FermionField to_field(const Lattice& lattice, const Values& global, const FieldShape& shape = {});
Values gather(const GaugeField& gauge);
Values gather(const FermionField& field);

/// The same for any array of `blocks` runs of sites, such as sources.
Values local_part(const Lattice& lattice, const Values& global, int blocks = 1);
Values gather(const Lattice& lattice, const Values& local, int blocks = 1);

/// The largest difference over the largest element of `expected`; infinite on a NaN or if the sizes
/// differ.
double difference(const Values& actual, const Values& expected);

/// What rounding may do to one application of an operator.
double rounding(Precision precision);

inline constexpr std::array all_precisions{Precision::float64, Precision::float32,
                                           Precision::fixed16};
inline constexpr std::array all_solve_precisions{
    SolvePrecision::double_only, SolvePrecision::double_single, SolvePrecision::double_half};

inline const BoundaryPhases twisted_boundary{std::polar(1.0, 0.3), -1.0, std::polar(1.0, -2.1),
                                             std::polar(1.0, 1.2)};

/// The message of the plaqos::Error that `action` throws, or "no error".
std::string error_of(const std::function<void()>& action);

}  // namespace plaqos::test

#define EXPECT_ERROR(statement, words)             \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, words, \
                      plaqos::test::error_of([&] { (void)(statement); }))
