#include <gtest/gtest.h>

#include "support/command.hpp"
#include "support/support.hpp"

namespace plaqos::test {
namespace {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

Values read_force(const std::string& path, const Coordinates& extents) {
  return read_npy_gauge(path, Lattice(extents, MPI_COMM_SELF), ReadLinks::as_stored).export_sites();
}

class ForceCommandAlone : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_COMMAND();
    write_gauge(gauge_file, gauge);
    write_npy(vector_file, vectors);
  }

  const TemporaryFolder folder;
  const std::string gauge_file = folder.path("links"), vector_file = folder.path("x.npy"),
                    output = folder.path("force.npy");
  const Words inputs{"force", "--gauge", gauge_file, "--vectors", vector_file};
  const Lattice lattice{{4, 2, 2, 6}, MPI_COMM_SELF};
  const GaugeField gauge = random_gauge(lattice, 1, 10);
  const FermionField vectors = random_field(lattice, 2, {.sources = 2});
};

TEST_F(ForceCommandAlone, EveryFlagReachesTheLibrary) {
  MomentumField expected(lattice);
  const ForceReport report = HisqForce(lattice, {.boundary = periodic_time, .filter = 2e-3})
                                 .add(expected, 1, gauge, vectors, {{-0.5, -0.1}, {2, 0}});
  ASSERT_GT(report.filtered_links, 0);
  const Words command = inputs + Words{"--residues", "-0.5,2",   "--naik-epsilon", "-0.1,0",
                                       "--time-bc",  "periodic", "--filter",       "2e-3",
                                       "-o",         output,     "--json"};
  const CommandResult result = run_plaqos(command, 2);
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_NEAR(result.json().number("norm") / report.norm, 1, 1e-12);
  EXPECT_EQ(result.json().number("filtered_links"), report.filtered_links);
  EXPECT_LT(difference(read_force(output, lattice.extents()), expected.export_sites()), 1e-12);

  ASSERT_EQ(run_plaqos(command + Words{"--precision", "single", "--overwrite"}).status, 0);
  const double error = difference(read_force(output, lattice.extents()), expected.export_sites());
  EXPECT_GT(error, 1e-9);
  EXPECT_LT(error, 2e-5);
}

TEST_F(ForceCommandAlone, BadInputIsRefusedAndNothingIsWritten) {
  const Words all = inputs + Words{"-o", output};
  expect_refusal(all, "--residues");
  expect_refusal(all + Words{"--residues", "1"}, "holds 2 vectors, but --residues gives 1", 2);
  expect_refusal(all + Words{"--residues", "1,nan"}, "--residues needs a finite number");
  expect_refusal(all + Words{"--residues", "1,2", "--naik-epsilon", "0"}, "each of the 2 residues");
  expect_refusal(all + Words{"--residues", "1,2", "--filter", "-1"}, "--filter cannot be negative");
  expect_refusal(all + Words{"--residues", "1,2", "--mass", "0.1"}, "--mass");
  expect_refusal(all + Words{"--residues", "1e308,1e308"}, "the force is not finite");
  const std::string before = read_bytes(vector_file);
  expect_refusal(inputs + Words{"--residues", "1,2", "-o", vector_file}, "same file as the input");
  EXPECT_EQ(read_bytes(vector_file), before);
  write_npy(vector_file, FermionField(Lattice({6, 2, 2, 4}, MPI_COMM_SELF), {.sources = 2}));
  expect_refusal(all + Words{"--residues", "1,2"}, "its shape is");
  EXPECT_FALSE(std::filesystem::exists(output));
}

TEST(ForceCommandReference, MatchesMilcFromItsGaugeFiles) {
  SKIP_WITHOUT_REFERENCE();
  SKIP_WITHOUT_COMMAND();
  struct Case {
    std::string gauge, arrays, suffix, epsilons;
    Coordinates extents;
    int ranks;
    double tolerance;
  };
  const TemporaryFolder folder;
  const std::string output = folder.path("force.npy");
  for (const Case& c :
       {Case{"lat.sample.l4444", "x4y4z4t4", "", "0,0,0", {4, 4, 4, 4}, 1, 1e-10},
        {"quenched_b590_x6y4z8t12.milc", "x6y4z8t12", "_eps", "0,0,-0.2", {6, 4, 8, 12}, 4, 1e-10},
        {"quenched_b100_x4y4z4t4.milc", "x4y4z4t4_rough", "", "0,0,0", {4, 4, 4, 4}, 2, 1e-7}}) {
    SCOPED_TRACE(c.arrays);
    const std::string arrays = "milc/" + c.arrays + "/force";
    const CommandResult result = run_plaqos(
        {"force", "--gauge", reference_path("milc/gauge/" + c.gauge), "--vectors",
         reference_path(arrays + "_vectors" + c.suffix + ".npy"), "--residues", "0.3,0.7,1.9",
         "--naik-epsilon", c.epsilons, "-o", output, "--json", "--overwrite"},
        c.ranks);
    ASSERT_EQ(result.status, 0) << result.err;
    const Values expected = reference_array(arrays + c.suffix + ".npy");
    EXPECT_LT(difference(read_force(output, c.extents), expected), c.tolerance);
    EXPECT_NEAR(result.json().number("norm") / oracle::norm(expected), 1, c.tolerance);
  }
}

}  // namespace
}  // namespace plaqos::test
