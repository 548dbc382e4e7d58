#include <gtest/gtest.h>

#include "support/files.hpp"

namespace plaqos::test {
namespace {

std::vector<std::string> small_job(const std::vector<std::string>& more) {
  std::vector<std::string> arguments{"propagator", "--dims", "4x2x2x4", "--json"};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return arguments;
}

TEST(PropagatorCommandAlone, RanksAndPrecisionsGiveOneCorrelator) {
  SKIP_WITHOUT_COMMAND();
  const CommandResult alone = run_plaqos(small_job({"--precision", "double"}));
  ASSERT_EQ(alone.status, 0) << alone.err;
  EXPECT_EQ(alone.err, "");
  const Record expected = alone.json();
  EXPECT_EQ(expected.number("converged"), 1);
  EXPECT_LE(expected.number("true_residual"), 1e-10);
  for (const char* key : {"iterations", "setup_seconds", "solve_seconds"}) {
    EXPECT_GT(expected.number(key), 0) << key;
  }
  EXPECT_EQ(expected.numbers.at("correlator").size(), 4U);
  EXPECT_EQ(run_plaqos(small_job({"--precision", "double"})).json().numbers.at("correlator"),
            expected.numbers.at("correlator"));

  const CommandResult split =
      run_plaqos(small_job({"--precision", "double-half", "--grid", "2,1,1,1"}), 2);
  ASSERT_EQ(split.status, 0) << split.err;
  EXPECT_LT(correlator_difference(split.json().numbers.at("correlator"),
                                  expected.numbers.at("correlator")),
            1e-8);
}

TEST(PropagatorCommandAlone, GroupsOfRanksGiveTheSameNumbers) {
  SKIP_WITHOUT_COMMAND();
  std::vector<std::string> job = small_job({"--action=clover", "--kappa=0.1", "--csw=1.2"});
  const Record expected = run_plaqos(job).json();
  EXPECT_EQ(expected.number("inputs/ranks_per_lattice"), 1);
  job.emplace_back("--ranks-per-lattice=2");
  expect_refusal(job, "--ranks-per-lattice 2 does not divide the number of ranks, 1");
  const CommandResult result = run_plaqos(job, 4);
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.json().number("inputs/ranks_per_lattice"), 2);
  EXPECT_LT(correlator_difference(result.json().numbers.at("correlator"),
                                  expected.numbers.at("correlator")),
            1e-8);
}

TEST(PropagatorCommandAlone, AFailedSolveIsReportedWithStatusOne) {
  SKIP_WITHOUT_COMMAND();
  const TemporaryFolder folder;
  const CommandResult result =
      run_plaqos(small_job({"--max-iterations", "3", "-o", folder.path("x.npy")}));
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.json().number("converged"), 0);
  EXPECT_EQ(result.json().number("iterations"), 3);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "iteration limit", result.err);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(PropagatorCommandAlone, BadInputGivesStatusTwoAndOneMessage) {
  SKIP_WITHOUT_COMMAND();
  expect_refusal(small_job({"--mass", "nan"}), "--mass needs a finite number");
  expect_refusal(small_job({"--mass", "0,01"}), "--mass needs a finite number");
  expect_refusal(small_job({"--mass", "+-1"}), "--mass needs a finite number");
  expect_refusal(small_job({"--kappa", "0.12"}), "does not use --kappa");
  expect_refusal(small_job({"--action", "staggered", "--naik-epsilon", "-0.1"}), "does not use");
  expect_refusal(small_job({"--tol", "0"}), "--tol");
  expect_refusal(small_job({"--precision", "quad"}), "double-half");
  expect_refusal({"propagator", "--dims", "4,4,5,4"}, "even");
  expect_refusal(small_job({"--grid", "1,1,1,4"}), "ranks", 2);
  expect_refusal({"propagator", "--gauge", "no such file"}, "no such file", 2);
}

TEST(PropagatorCommandAlone, TheCorrelatorStartsOnTheSliceOfTheOrigin) {
  SKIP_WITHOUT_COMMAND();
  const TemporaryFolder folder;
  const GaugeField gauge = random_gauge(Lattice({4, 2, 2, 6}), 1, 0.3);
  write_gauge(folder.path("links"), gauge);
  const Staggered dirac(gauge, {.mass = 0.3});
  const std::vector<double> c =
      time_slice_norm2(solve(dirac, point_source(dirac, {1, 0, 1, 5})).solution);
  const CommandResult result =
      run_plaqos({"propagator", "--gauge", folder.path("links"), "--action", "staggered", "--mass",
                  "0.3", "--origin", "1,0,1,5", "--json"},
                 2);
  EXPECT_LT(correlator_difference(result.json().numbers.at("correlator"),
                                  {c[5], c[0], c[1], c[2], c[3], c[4]}),
            1e-8);
  expect_refusal(small_job({"--origin", "0,0,0,4"}), "lies outside the lattice 4,2,2,4");
}

TEST(PropagatorCommandAlone, ReportsHowItSolved) {
  SKIP_WITHOUT_COMMAND();
  const Record hisq = run_plaqos(small_job({})).json();
  EXPECT_EQ(hisq.text.at("solver"), "cg");
  EXPECT_EQ(hisq.text.at("transport"), "none");
  EXPECT_GT(hisq.number("slice_residual"), 0);
  EXPECT_LE(hisq.number("slice_residual"), slice_tolerance(1e-10));
  const Record wilson =
      run_plaqos(small_job({"--action=wilson", "--kappa=0.1", "--transport=staged"}), 2).json();
  EXPECT_EQ(wilson.text.at("solver"), "bicgstab");
  EXPECT_EQ(wilson.text.at("transport"), "staged");
}

TEST(PropagatorCommandAlone, OpenqcdsBoundaryIsTheLibrarys) {
  SKIP_WITHOUT_COMMAND();
  const TemporaryFolder folder;
  const GaugeField gauge = random_gauge(Lattice({2, 2, 2, 6}), 1, 0.3);
  write_gauge(folder.path("links"), gauge);
  const Wilson dirac(gauge, {.kappa = 0.12, .csw = 1.3, .openqcd = OpenQcdBoundary{1.2, 1.2}});
  const std::vector<double> c =
      time_slice_norm2(solve(dirac, point_source(dirac, {0, 0, 0, 1})).solution);
  std::vector<std::string> job{"propagator",      "--gauge=" + folder.path("links"),
                               "--action=clover", "--kappa=0.12",
                               "--csw=1.3",       "--cf=1.2",
                               "--json"};
  expect_refusal(job, "--cf");
  job.emplace_back("--time-bc=openqcd");
  expect_refusal(job, "time slices 1 to 4");
  job.emplace_back("--origin=0,0,0,1");
  const std::vector<double> found = run_plaqos(job, 2).json().numbers.at("correlator");
  ASSERT_EQ(found.size(), 6U);
  for (int t = 0; t < 6; ++t) EXPECT_NEAR(found[t], c[(t + 1) % 6], 1e-8 * c[(t + 1) % 6]) << t;
}

TEST(PropagatorCommandReference, TheMainJobPrintsMilcsCorrelator) {
  SKIP_WITHOUT_REFERENCE();
  SKIP_WITHOUT_COMMAND();
  int cases = 0;
  for (const Record& record : reference_records("milc", "cases")) {
    const std::string& action = record.text.at("action");
    if (action != "hisq" && action != "staggered") continue;
    std::vector<std::string> arguments{
        "propagator",
        "--json",
        "--tol=1e-12",
        "--action=" + action,
        "--gauge=" + reference_path("milc/gauge/" + record.text.at("gauge")),
        "--mass=" + std::to_string(record.number("mass")),
        "--time-bc=" + record.text.at("time_bc")};
    if (action == "hisq") {
      arguments.push_back("--naik-epsilon=" + std::to_string(record.number("naik_epsilon")));
    }
    const CommandResult result = run_plaqos(arguments, 1 + cases++ % 2);
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_LT(correlator_difference(result.json().numbers.at("correlator"),
                                    record.numbers.at("correlator")),
              1e-7)
        << record.text.at("name");
  }
  EXPECT_GT(cases, 0);
}

}  // namespace
}  // namespace plaqos::test
