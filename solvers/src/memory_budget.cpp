#include "memory_budget.hpp"

#include <cmath>
#include <iomanip>
#include <plaqos/comm/detail/free_bytes.hpp>
#include <plaqos/core/detail/precision.hpp>
#include <plaqos/core/detail/require.hpp>

#include "method.hpp"

namespace plaqos::detail {

double usable_bytes(const LatticeState& lattice, std::optional<double> most_bytes) {
  // An operator rounds its links when first applied in a precision, and halos take a share.
  constexpr double later_site_bytes = 1100, share = 0.9;
  lattice.comm.require_shared("the memory limit", {most_bytes.has_value(), most_bytes.value_or(1)});
  require(most_bytes.value_or(1) > 0, "the memory limit must be positive");
  const double free = share * free_bytes(lattice) - later_site_bytes * lattice.geometry.volume;
  return std::clamp(free, 0.0, most_bytes.value_or(HUGE_VAL));
}

double work_bytes(const DiracOperator& dirac, const SolveOptions& options) {
  const LatticeState& lattice = dirac.lattice().state();
  const FieldLayout field =
      fermion_layout(lattice, components_of(dirac.kind()), 1, Sites::all, Precision::float64);
  return Method(dirac, options).work_fields() * field.records() * vector_bytes(field.precision);
}

int batch_that_fits(const LatticeState& lattice, int sources, double each,
                    std::optional<double> most_bytes) {
  const double bytes = usable_bytes(lattice, most_bytes);
  require(each <= most_bytes.value_or(HUGE_VAL), "the memory limit leaves ",
          gigabytes(most_bytes.value_or(0)), " on each rank, and one source needs ",
          gigabytes(each));
  const int most = static_cast<int>(std::clamp(bytes / each, 1.0, 1.0 * batch_sources));
  if (sources <= most) return sources;
  return most > 3 ? most / 3 * 3 : most;  // hops take sources in threes
}

std::string gigabytes(double bytes) { return text(std::setprecision(3), bytes / 1e9, " GB"); }

}  // namespace plaqos::detail
