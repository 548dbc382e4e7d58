#include <gtest/gtest.h>

#include "support/files.hpp"

namespace plaqos::test {
namespace {

using GaugeCommandsAlone = CommandTest;
using Words = std::vector<std::string>;

TEST_F(GaugeCommandsAlone, GaugeDescribesAFileByItsContent) {
  const Record report = run({"gauge", put({"nersc"})}, 2);
  EXPECT_EQ(report.text.at("format"), "nersc");
  EXPECT_EQ(report.numbers.at("dims_xyzt"), (std::vector<double>{4, 2, 6, 8}));
  EXPECT_NEAR(report.number("plaquette"), oracle::plaquette(box, links), 1e-15);
  EXPECT_NEAR(report.number("link_trace"), link_trace(read_gauge(in)), 1e-15);
  EXPECT_EQ(report.number("checksum_ok"), 1);
  EXPECT_EQ(report.text.at("verified"), "checksum and plaquette");
}

TEST_F(GaugeCommandsAlone, GaugeSaysWhenNothingIsVerified) {
  put_file(in, oracle::lime_record("ildg-binary-data", link_bytes(box, links, {"ildg"})));
  expect_refusal({"gauge", in}, "--dims");
  EXPECT_TRUE(run({"gauge", in, "--dims", "4x2x6x8"}).numbers.at("checksum_ok").empty());
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "verified          nothing\n",
                      run_plaqos({"gauge", in, "--dims", "4,2,6,8"}).out);
}

TEST_F(GaugeCommandsAlone, AWrongChecksumStopsAllUnlessIgnored) {
  std::string bytes = gauge_file(box, links, {"milc", 32});
  bytes.back() ^= 1;
  put_file(in, bytes);
  expect_refusal({"gauge", in, "--json"}, "wrong checksum", 2);
  expect_refusal({"convert", in, out}, "--ignore-checksum");
  EXPECT_EQ(count_files(folder), 1);
  for (const auto& [words, key] : {std::pair{Words{"gauge", in}, "checksum_ok"},
                                   {{"convert", in, out}, "input_checksum_ok"},
                                   {{"propagator", "--gauge", in, "--mass", "1"}, "checksum_ok"}}) {
    Words arguments = words;
    arguments.insert(arguments.end(), {"--ignore-checksum", "--json", "--quiet"});
    const CommandResult result = run_plaqos(arguments, 2);
    EXPECT_EQ(result.status, 0);
    EXPECT_EQ(result.json().number(key), 0);
    EXPECT_EQ(result.err, "warning: '" + in +
                              "' has a wrong checksum and may be damaged; "
                              "--ignore-checksum reads it anyway\n");
  }
}

TEST_F(GaugeCommandsAlone, LinksOutsideSu3AreDescribedButNotComputedOn) {
  oracle::set_matrix(links, 3, {});
  EXPECT_EQ(run({"gauge", put({"ildg"})}).number("su3"), 0);
  expect_refusal({"propagator", "--gauge", in}, "not in SU(3)");
}

TEST_F(GaugeCommandsAlone, ConvertKeepsEveryBitThroughEveryFormat) {
  std::string from = put({"ildg", 32});
  for (const std::string format : {"nersc", "openqcd", "scidac", "milc"}) {
    const Record report = run({"convert", from, out + format, "--format", format});
    EXPECT_EQ(report.text.at("format"), format);
    EXPECT_EQ(report.number("bits"), format == "nersc" || format == "milc" ? 32 : 64);
    from = out + format;
  }
  EXPECT_EQ(run({"convert", from, out, "--bits", "64"}).text.at("format"), "ildg");
  EXPECT_EQ(difference(gather(read_gauge(out)), oracle::rounded(links, 32)), 0);
}

TEST_F(GaugeCommandsAlone, AnExtensionChoosesTheFormatUnlessAFlagDoes) {
  put({"ildg"});
  for (const std::string format : {"nersc", "milc", "scidac", "openqcd", "npy"}) {
    EXPECT_EQ(run({"convert", in, out + '.' + format}).text.at("format"), format);
  }
  EXPECT_EQ(difference(gather(read_npy_gauge(out + ".npy", Lattice(box.extents))), links), 0);
  EXPECT_EQ(run({"convert", out + ".npy", out + ".NERSC"}).text.at("format"), "nersc");
  EXPECT_EQ(run({"convert", in, out + "2.milc", "--format", "ILDG"}).text.at("format"), "ildg");
  expect_refusal({"convert", in, out + ".ddalphaamg"}, "only read");
}

TEST_F(GaugeCommandsAlone, MetadataIsSetKeptAndShown) {
  const std::string ensemble = "a \"b\" <c> & d = e\nEND_HEADER";
  run({"generate", "--dims", "2,2,2,2", "--sweeps", "1", "-o", in, "--ensemble", ensemble,
       "--trajectory", "1e3", "--lfn", "lfn://x/y", "--date", "today", "--boundaries", "A,B,C,D"});
  run({"convert", in, out + ".nersc"});
  const Record report = run({"convert", out + ".nersc", out + ".scidac", "--lfn", "lfn://z"}, 2);
  EXPECT_EQ(report.text.at("metadata/ensemble"), ensemble);
  EXPECT_EQ(report.number("metadata/trajectory"), 1000);
  EXPECT_EQ(report.text.at("metadata/lfn"), "lfn://z");
  EXPECT_EQ(report.text.at("date"), "today");
  EXPECT_EQ(report.words.at("boundaries"), (Words{"A", "B", "C", "D"}));
  expect_refusal({"convert", in, out + ".milc", "--ensemble", "e"},
                 "milc does not hold --ensemble");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "\"metadata\":{}",
                      run_plaqos({"gauge", put({"ildg"}), "--json"}).out);
}

TEST_F(GaugeCommandsAlone, SignsAreDescribedAndNeverComputedOn) {
  const Values clean = links;
  const Words solve{"propagator", "--gauge", in, "--mass", "1", "--links", "stored"};
  put({"ildg"});
  const std::vector<double> expected = run(solve).numbers.at("correlator");
  links = with_phases(box, with_boundary(box, links, 3, -1));
  const Record report = run({"gauge", put({"ildg"})});
  EXPECT_EQ(report.words.at("signs"), (Words{"antiperiodic-t", "staggered-phases"}));
  EXPECT_NEAR(report.number("plaquette"), oracle::plaquette(box, links), 1e-15);
  EXPECT_EQ(run(solve).numbers.at("correlator"), expected);
  EXPECT_EQ(run({"convert", in, out}).words.at("input_signs"), report.words.at("signs"));
  EXPECT_EQ(difference(gather(read_gauge(out)), clean), 0);
}

TEST_F(GaugeCommandsAlone, OpenBoundariesAreDescribedAndConverted) {
  links = with_boundary(box, links, 3, 0);
  const Record report = run({"convert", put({"ildg", 32}), out + ".nersc"});
  EXPECT_EQ(report.number("open_boundaries"), 1);
  EXPECT_EQ(report.words.at("boundaries").at(3), "OPEN");
  // Without time links, only the spatial half of the plaquettes is left.
  for (int site = 0; site < box.volume(); ++site) oracle::set_matrix(links, 4 * site + 3, {});
  EXPECT_NEAR(report.number("plaquette_spatial"),
              2 * oracle::plaquette(box, oracle::rounded(links, 32)), 1e-15);
}

TEST_F(GaugeCommandsAlone, ConvertNeverTouchesItsInput) {
  const std::string bytes = read_bytes(put({"nersc"}));
  std::filesystem::create_symlink(in, out);
  expect_refusal({"convert", in, out}, "the same file as the input");
  expect_refusal({"convert", in, out + "2", "--format", "milc", "--bits", "64"}, "--bits 64");
  EXPECT_TRUE(read_bytes(in) == bytes);
  EXPECT_EQ(count_files(folder), 2);
}

TEST_F(GaugeCommandsAlone, GenerateWritesTheLibrarysChainOnAnyRanks) {
  GaugeField expected{Lattice(box.extents)};
  heat_bath(expected, {.beta = 5.7, .seed = 9, .sweeps = 3});
  const Record report = run({"generate", "--dims", "4,2,6,8", "--beta", "5.7", "--sweeps", "3",
                             "--seed", "9", "-o", out, "--format", "openqcd"},
                            4);
  EXPECT_EQ(report.number("plaquette"), plaquette(expected));
  EXPECT_EQ(difference(gather(read_gauge(out)), gather(expected)), 0);
}

TEST_F(GaugeCommandsAlone, GenerateRefusesBeforeItWorks) {
  expect_refusal({"generate", "--sweeps", "1000000", "-o", out + "/new"}, "does not exist");
  expect_refusal({"generate", "--dims", "1000x1000x1000x1000", "-o", out}, "the limit is");
  expect_refusal({"generate", "--beta", "-6", "-o", out}, "beta must lie");
  EXPECT_EQ(count_files(folder), 0);
}

TEST_F(GaugeCommandsAlone, TheBuiltInLatticeIsOneOfTheHeatBath) {
  run({"generate", "--dims", "4,4,4,4", "--sweeps", "20", "-o", in});
  const Record built_in = run({"propagator", "--dims", "4,4,4,4", "--mass", "0.5", "-o", out});
  const GaugeField gauge = read_gauge(in);
  const Hisq dirac(gauge, {.mass = 0.5});
  const FermionField expected = solve(dirac, point_source(dirac, {0, 0, 0, 0})).solution;
  EXPECT_LT(correlator_difference(built_in.numbers.at("correlator"), time_slice_norm2(expected)),
            1e-9);
  EXPECT_LT(difference(gather(read_npy_fermions(out, gauge.lattice())), gather(expected)), 1e-9);
}

}  // namespace
}  // namespace plaqos::test
