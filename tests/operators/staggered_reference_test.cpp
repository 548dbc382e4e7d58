#include <gtest/gtest.h>

#include "support/reference.hpp"
#include "support/support.hpp"

namespace plaqos::test {
namespace {

GaugeField milc_gauge(const std::string& name) {
  return read_gauge(reference_path("milc/gauge/" + name), MPI_COMM_WORLD);
}

void expect_array(const Values& actual, const std::string& folder, const std::string& name) {
  EXPECT_LT(difference(actual, reference_array("milc/" + folder + "/" + name + ".npy")), 1e-10)
      << folder << '/' << name;
}

const std::map<std::string, std::string> gauge_of_folder{
    {"x4y4z4t4", "lat.sample.l4444"}, {"x6y4z8t12", "quenched_b590_x6y4z8t12.milc"}};

TEST(StaggeredReference, LinksHopsAndSolutionsAgreeWithMilc) {
  SKIP_WITHOUT_REFERENCE();
  for (const auto& [folder, file] : gauge_of_folder) {
    const GaugeField gauge = milc_gauge(file);
    expect_array(gather(gauge), folder, "thin_links");
    const FermionField source =
        to_field(gauge.lattice(), reference_array("milc/" + folder + "/source.npy"));
    FermionField hopped(gauge.lattice());
    Staggered(gauge, {}).hop(hopped, source);
    expect_array(gather(hopped), folder, "staggered_dslash");

    for (const double epsilon : {0.0, -0.2}) {
      const std::string suffix = epsilon == 0 ? "" : "_eps";
      const ImprovedLinks links = hisq_links(gauge, epsilon);
      expect_array(gather(links.fat_links), folder, "fat_links" + suffix);
      expect_array(gather(links.long_links), folder, "long_links" + suffix);
      for (const LinkFormat format :
           {LinkFormat::reals18, LinkFormat::reals13, LinkFormat::reals9}) {
        ImprovedStaggered(links, {.link_format = format}).hop(hopped, source);
        expect_array(gather(hopped), folder, "hisq_dslash" + suffix);
      }
    }

    const Hisq dirac(gauge, {.mass = 0.05});
    for (const SolvePrecision precision : all_solve_precisions) {
      const auto result = solve(dirac, source, {.tolerance = 1e-12, .precision = precision});
      expect_array(gather(result.solution), folder, "hisq_solution");
    }
  }
}

TEST(StaggeredReference, RoughLinksSmearAsInMilc) {
  SKIP_WITHOUT_REFERENCE();
  const ImprovedLinks links = hisq_links(milc_gauge("quenched_b100_x4y4z4t4.milc"));
  expect_array(gather(links.fat_links), "x4y4z4t4_rough", "fat_links");
  expect_array(gather(links.long_links), "x4y4z4t4_rough", "long_links");
}

StaggeredOperator operator_of(const Record& record) {
  const GaugeField gauge = milc_gauge(record.text.at("gauge"));
  const double mass = record.number("mass");
  const BoundaryPhases boundary =
      record.text.at("time_bc") == "periodic" ? periodic_time : antiperiodic_time;
  if (record.text.at("action") == "staggered") return Staggered(gauge, {mass, boundary});
  return Hisq(gauge, {mass, record.number("naik_epsilon"), boundary});
}

TEST(StaggeredReference, EveryCorrelatorInEveryPrecision) {
  SKIP_WITHOUT_REFERENCE();
  int cases = 0;
  for (const Record& record : reference_records("milc", "cases")) {
    if (record.text.at("action") != "hisq" && record.text.at("action") != "staggered") continue;
    ++cases;
    const StaggeredOperator dirac = operator_of(record);
    for (const SolvePrecision precision : all_solve_precisions) {
      SCOPED_TRACE(record.text.at("name") + ", precision " +
                   std::to_string(static_cast<int>(precision)));
      const auto [solution, report] = solve(dirac, point_source(dirac, {0, 0, 0, 0}),
                                            {.tolerance = 1e-12, .precision = precision});
      EXPECT_TRUE(report.converged);
      EXPECT_LT(correlator_difference(time_slice_norm2(solution), record.numbers.at("correlator")),
                1e-7);
    }
  }
  EXPECT_GT(cases, 0);
}

TEST(StaggeredReference, EveryCorrelatorWithDeflation) {
  SKIP_WITHOUT_REFERENCE();
  int cases = 0;
  for (const Record& record : reference_records("milc", "cases")) {
    if (record.text.at("action") != "hisq" && record.text.at("action") != "staggered") continue;
    ++cases;
    const Deflated dirac(operator_of(record), 12);
    const auto [solution, report] = solve(dirac, point_source(dirac, {0, 0, 0, 0}), {1e-12});
    EXPECT_TRUE(report.converged);
    EXPECT_LT(correlator_difference(time_slice_norm2(solution), record.numbers.at("correlator")),
              1e-7)
        << record.text.at("name");
  }
  EXPECT_GT(cases, 0);
}

}  // namespace
}  // namespace plaqos::test
