#include <gtest/gtest.h>

#include <filesystem>

#include "support/reference.hpp"
#include "support/support.hpp"

namespace plaqos::test {
namespace {

DiracOperator operator_of(const Record& record) {
  const GaugeField gauge =
      read_gauge(reference_path("measurements/" + record.text.at("gauge")), MPI_COMM_WORLD);
  const BoundaryPhases boundary =
      record.text.at("time_bc") == "periodic" ? periodic_time : antiperiodic_time;
  if (record.text.at("action") == "hisq")
    return Hisq(gauge, {0, record.number("naik_epsilon"), boundary});
  return Wilson(gauge, {.kappa = record.number("kappa"),
                        .csw = record.number("csw"),
                        .mu = record.number("mu"),
                        .boundary = boundary});
}

TEST(ModesReference, EigenvaluesOnDefaultOptions) {
  if (!std::filesystem::exists(reference_path("measurements")))
    GTEST_SKIP() << "no measurements in PLAQOS_REFERENCE_DIR";
  const std::vector<Record> cases = reference_records("measurements", "eigenvalues");
  ASSERT_FALSE(cases.empty());
  for (const Record& record : cases) {
    const std::vector<double>& expected = record.numbers.at("eigenvalues");
    const Modes modes = lowest_modes(operator_of(record), static_cast<int>(expected.size()));
    EXPECT_TRUE(modes.converged());
    EXPECT_LT(correlator_difference(modes.values(), expected), 1e-9) << record.text.at("name");
  }
}

}  // namespace
}  // namespace plaqos::test
