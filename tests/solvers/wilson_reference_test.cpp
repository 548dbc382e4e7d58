// Wilson-type operators and propagators against those of MILC and DDalphaAMG.

#include <gtest/gtest.h>

#include <numeric>
#include <plaqos/core/detail/require.hpp>

#include "support/command.hpp"
#include "support/wilson.hpp"

namespace plaqos::test {
namespace {

struct Case {
  Record values;
  std::string path;
  Coordinates extents;
  double tolerance;

  const std::string& name() const { return values.text.at("name"); }
  bool has(const std::string& key) const { return values.numbers.contains(key); }
  int volume() const { return oracle::Box{extents}.volume(); }
};

Case case_in(const std::string& folder, const Record& values) {
  for (const Record& file : reference_records(folder, "gauge_files")) {
    if (file.text.at("name") != values.text.at("gauge")) continue;
    Coordinates extents{};
    std::copy_n(file.numbers.at("dims_xyzt").begin(), 4, extents.begin());
    // These results come from 32-bit links that were not brought back to SU(3).
    const bool rounded = folder == "public" && file.number("precision") == 32;
    return {values, reference_path(folder + "/gauge/" + values.text.at("gauge")), extents,
            rounded ? 1e-5 : 1e-7};
  }
  throw Error("no gauge file for " + values.text.at("name"));
}

std::vector<Case> wilson_cases() {
  std::vector<Case> cases;
  for (const std::string folder : {"public", "milc"}) {
    for (const Record& values : reference_records(folder, "cases")) {
      if (values.numbers.contains("kappa")) cases.push_back(case_in(folder, values));
    }
  }
  EXPECT_GE(cases.size(), 12U);
  return cases;
}

void expect_reproduced(const Case& expected, const Record& actual) {
  EXPECT_EQ(actual.number("converged"), 1);
  EXPECT_LT(correlator_difference(actual.numbers.at("correlator"),
                                  expected.values.numbers.at("correlator")),
            expected.tolerance);
  for (const std::string trace : {"trace_S00", "trace_gamma5_S00"}) {
    const auto value = [&](const Record& record) {
      return std::complex(record.numbers.at(trace).at(0), record.numbers.at(trace).at(1));
    };
    if (!expected.has(trace)) continue;
    EXPECT_LT(std::abs(value(actual) / value(expected.values) - 1.0), expected.tolerance) << trace;
  }
}

Record propagator(const Case& c, const SolveOptions& how) {
  WilsonOptions options{.kappa = c.values.number("kappa"), .csw = c.values.number("csw")};
  if (c.has("mu")) options.mu = c.values.number("mu");
  if (c.has("epsilon")) options.epsilon = c.values.number("epsilon");
  if (c.values.text.at("time_bc") == "periodic") options.boundary = periodic_time;
  const Wilson dirac(read_gauge(c.path, MPI_COMM_WORLD, {options_for(c.extents)}), options);
  const FermionField source = point_source(dirac, {0, 0, 0, 0});
  const SolveResult result = solve(dirac, source, how);

  const Values diagonal = dot(source, result.solution);
  const auto upper = std::reduce(diagonal.begin(), diagonal.begin() + 6);
  const auto lower = std::reduce(diagonal.begin() + 6, diagonal.begin() + 12);
  return {{},
          {{"converged", {result.report.converged ? 1.0 : 0.0}},
           {"correlator", time_slice_norm2(result.solution)},
           {"trace_S00", {(upper + lower).real(), (upper + lower).imag()}},
           {"trace_gamma5_S00", {(upper - lower).real(), (upper - lower).imag()}}}};
}

std::vector<std::string> command_line(const Case& c) {
  std::vector<std::string> words{"propagator", "--json",
                                 "--gauge",    c.path,
                                 "--action",   c.values.text.at("action"),
                                 "--time-bc",  c.values.text.at("time_bc")};
  const std::string& action = c.values.text.at("action");
  for (const std::string key : {"kappa", "csw", "mu", "epsilon"}) {
    const bool used = key == "kappa" || action == "twisted-clover" || action + key == "clovercsw";
    if (used && c.has(key)) {
      words.insert(words.end(), {"--" + key, detail::text(c.values.number(key))});
    }
  }
  return words;
}

TEST(WilsonReference, HopAndCloverOperatorAreTheAdjointsOfMilcs) {
  SKIP_WITHOUT_REFERENCE();
  for (const auto& [folder, extents] :
       {std::pair{"milc/x4y4z4t4/", Coordinates{4, 4, 4, 4}}, {"milc/x6y4z8t12/", {6, 4, 8, 12}}}) {
    const auto array = [prefix = std::string(folder)](const char* name) {
      return reference_array(prefix + name + ".npy");
    };
    const Lattice lattice(extents, MPI_COMM_WORLD, options_for(extents));
    const Wilson dirac(to_gauge(lattice, array("thin_links")), {.kappa = 0.125, .csw = 1.5});
    FermionField in(lattice, {dirac.kind()}), out = in;
    import_spinors(in, local_part(lattice, array("spinor")), GammaBasis::degrand_rossi);
    const auto result = [&] {
      return gather(lattice, export_spinors(out, GammaBasis::degrand_rossi));
    };
    dirac.hop(out, in, Dagger::yes);
    EXPECT_LT(difference(result(), array("wilson_hopping")), 1e-13);
    dirac.apply(out, in, Dagger::yes);
    EXPECT_LT(difference(result(), array("clover_applied")), 1e-13);
  }
}

TEST(WilsonReference, Propagators) {
  SKIP_WITHOUT_REFERENCE();
  int turn = ranks();
  for (const Case& c : wilson_cases()) {
    ++turn;
    for (int k = 0; k < 3; ++k) {
      if (!runs_everything() && (c.volume() > 3000 || k != turn % 3)) continue;
      SCOPED_TRACE(detail::text(c.name(), ", precision ", k));
      expect_reproduced(c, propagator(c, {.precision = all_solve_precisions[k]}));
    }
  }
}

TEST(MultigridReference, LightPropagatorsWithinThirtyIterations) {
  SKIP_WITHOUT_REFERENCE();
  int light_cases = 0;
  for (const Case& c : wilson_cases()) {
    if (!c.name().starts_with("light")) continue;
    ++light_cases;
    if (!runs_everything() && c.volume() > 5000) continue;
    SCOPED_TRACE(c.name());
    expect_reproduced(c, propagator(c, {.max_iterations = 30, .solver = Solver::multigrid}));
  }
  EXPECT_EQ(light_cases, 2);
}

TEST(WilsonReference, PropagatorsFromTheCommand) {
  SKIP_WITHOUT_REFERENCE();
  SKIP_WITHOUT_COMMAND();
  // One case for each action and flag; with a twist, only CG is sure to converge.
  const std::map<std::string, std::pair<std::vector<std::string>, int>> quick{
      {"wilson", {{"--solver", "gcr", "--precision", "double-half"}, 1}},
      {"wilson_4444", {{"--solver", "bicgstab", "--precision", "double"}, 2}},
      {"twisted-clover-periodic", {{"--solver", "cg", "--precision", "double-single"}, 2}},
      {"doublet", {{}, 1}}};
  for (const Case& c : wilson_cases()) {
    const auto found = quick.find(c.name());
    if (found == quick.end() && !runs_everything()) continue;
    SCOPED_TRACE(c.name());
    const auto [flags, ranks] =
        found != quick.end() ? found->second : std::pair{std::vector<std::string>{}, 1};
    std::vector<std::string> words = command_line(c);
    words.insert(words.end(), flags.begin(), flags.end());
    const CommandResult result = run_plaqos(words, ranks);
    ASSERT_EQ(result.status, 0) << result.err;
    expect_reproduced(c, result.json());
  }
}

TEST(WilsonCommandAlone, FlagsThatAreMissingOrUnusedAreErrors) {
  SKIP_WITHOUT_COMMAND();
  const auto expect = [](std::vector<std::string> flags, const std::string& words) {
    flags.insert(flags.begin(), {"propagator", "--dims", "2,2,2,2", "--action"});
    expect_refusal(flags, words);
  };
  expect({"wilson"}, "needs --kappa");
  expect({"twisted-clover", "--kappa", "0.1", "--csw", "1"}, "needs --mu");
  expect({"wilson", "--kappa", "0.1", "--csw", "1"}, "does not use --csw");
  expect({"clover", "--kappa", "0.1", "--csw", "1", "--epsilon", "0.1"}, "does not use --epsilon");
  expect({"clover", "--kappa", "0.1", "--csw", "1", "--mass", "0.1"}, "does not use --mass");
  expect({"hisq", "--kappa", "0.1"}, "does not use --kappa");
  expect({"wilson", "--kappa", "0"}, "kappa must lie between");
}

}  // namespace
}  // namespace plaqos::test
