#include "support/files.hpp"

namespace plaqos::test {
namespace {

using Words = std::vector<std::string>;

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

Record run(const Words& words, int ranks = 1) {
  const CommandResult result = run_plaqos(words + Words{"--json"}, ranks);
  EXPECT_EQ(result.status, 0) << result.err;
  return result.json();
}

class EigenCommandAlone : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_COMMAND();
    write_gauge(links, gauge);
  }

  const TemporaryFolder folder;
  const std::string links = folder.path("links"), saved = folder.path("saved");
  const GaugeField gauge = random_gauge(Lattice({2, 2, 4, 24}), 1, 0.6);
};

TEST_F(EigenCommandAlone, PrintsThePairsAndSavesThemForNumpy) {
  const Words words{"eigen", "--gauge", links, "--modes", "5", "--tol", "1e-9"};
  const Record report = run(words + Words{"-o", folder.path("v.npy")});
  const Modes modes = lowest_modes(Hisq(gauge, {}), 5, {1e-9});
  EXPECT_LT(correlator_difference(report.numbers.at("eigenvalues"), modes.values()), 1e-11);
  EXPECT_LE(std::ranges::max(report.numbers.at("residuals")), 1e-9);
  const FermionField vectors = read_npy_fermions(folder.path("v.npy"), gauge.lattice());
  FermionField expected = vectors;
  copy(expected, modes.vectors());
  for (const auto& overlap : dot(vectors, expected)) EXPECT_NEAR(std::abs(overlap), 1, 1e-9);
  expect_refusal(words + Words{"-o", folder.path("v.npy")}, "exists already");
}

TEST_F(EigenCommandAlone, AToleranceOutOfReachGivesStatusOneAndNoFile) {
  const CommandResult result =
      run_plaqos({"eigen", "--dims", "2,2,2,4", "--tol", "1e-20", "-o", saved, "--json"});
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.json().number("converged"), 0);
  EXPECT_FALSE(std::filesystem::exists(saved));
}

TEST_F(EigenCommandAlone, WhatFourRanksSaveServesOneAndThree) {
  const Words hisq{"--gauge", links, "--mass", "0.01"};
  const Words wilson{"--gauge", links, "--action", "wilson", "--kappa", "0.13"};
  const auto expect_same = [&](const Words& action, const Record& first, const char* solver) {
    for (const int ranks : {1, 3}) {
      const Record next =
          run(Words{"propagator", "--setup", saved, "--precision", "double"} + action, ranks);
      EXPECT_EQ(next.text.at("solver"), solver);
      EXPECT_EQ(next.number("iterations"), first.number("iterations"));
      EXPECT_LT(
          correlator_difference(next.numbers.at("correlator"), first.numbers.at("correlator")),
          1e-8);
    }
  };
  const Words solve{"propagator", "--precision", "double", "--save-setup", saved, "--overwrite"};
  expect_same(hisq, run(solve + hisq + Words{"--modes", "60"}, 4), "deflated");
  expect_same(wilson,
              run(solve + wilson +
                      Words{"--solver", "multigrid", "--grid", "1,1,1,4", "--mg-blocks", "2,2,2,2",
                            "--mg-vectors", "4"},
                  4),
              "multigrid");
}

TEST_F(EigenCommandAlone, BadInputIsRefused) {
  run({"eigen", "--gauge", links, "--modes", "3", "-o", saved});
  const Words eigen{"eigen", "--gauge", links}, solve{"propagator", "--gauge", links};
  EXPECT_EQ(run(solve + Words{"--solver", "deflated", "--setup", saved}).number("modes"), 3);
  expect_refusal(eigen + Words{"--modes", "0"}, "--modes");
  expect_refusal(eigen + Words{"--modes", "577"}, "has only 576 modes", 2);
  expect_refusal(eigen + Words{"--memory", "1e-5"}, "at most 0 modes fit");
  expect_refusal(solve + Words{"--setup", saved, "--naik-epsilon", "-0.1"}, "Naik epsilon", 2);
  expect_refusal(solve + Words{"--setup", saved, "--modes", "4"}, "holds 3 modes");
  expect_refusal(solve + Words{"--setup", saved, "--solver", "cg"}, "--setup needs");
  expect_refusal(solve + Words{"--setup", saved, "-o", saved, "--overwrite"}, "same file");
  expect_refusal(solve + Words{"--modes", "4", "--solver", "gcr"}, "--modes needs");
  expect_refusal(solve + Words{"--save-setup", folder.path("x")}, "--save-setup needs");
  expect_refusal(
      solve + Words{"--modes", "1", "--save-setup", folder.path("x"), "-o", folder.path("./x")},
      "the same file");
}

}  // namespace
}  // namespace plaqos::test
