#include <chrono>
#include <csignal>
#include <thread>

#include "support/files.hpp"

namespace plaqos::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Words = std::vector<std::string>;
using EverySubcommandAlone = CommandTest;

bool comes_true(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + 100s;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(200us);
  }
  return true;
}

/// Has the shell run `script`, with the command's words as "$@".
CommandResult run_in_shell(const std::string& script, const Words& arguments, int ranks = 1) {
  Words words = plaqos_words(arguments, ranks);
  words.insert(words.end() - std::ssize(arguments) - 1, {"sh", "-c", script, "sh"});
  return Child(words).wait();
}

TEST_F(EverySubcommandAlone, ReplacesAFileOnlyWithOverwrite) {
  put({"ildg"});
  const std::string vectors = folder.path("x.npy");
  write_npy(vectors, random_field(Lattice(box.extents), 1));
  for (Words words :
       {Words{"convert", in, out},
        {"generate", "--dims", "2,2,2,2", "--sweeps", "1", "-o", out},
        {"propagator", "--gauge", in, "--mass", "1", "-o", out},
        {"eigen", "--gauge", in, "--modes", "2", "-o", out},
        {"force", "--gauge", in, "--vectors", vectors, "--residues", "1", "-o", out}}) {
    put_file(out, "old");
    expect_refusal(words, "it exists already; to replace it, give --overwrite");
    EXPECT_EQ(read_bytes(out), "old");
    words.emplace_back("--overwrite");
    const Record report = run(words);
    EXPECT_GT(read_bytes(out).size(), 1000U);
    EXPECT_EQ(report.text.at("inputs/output"), out);
    EXPECT_EQ(report.text.at("version") + '\n', run_plaqos({"--version"}).out);
  }
  expect_refusal({"convert", in, in, "--overwrite"}, "the same file as the input");
}

TEST_F(EverySubcommandAlone, RecordsItsInputsHoweverTheyAreSpelt) {
  const Record report =
      run({"propagator", "--gauge", put({"nersc"}), "--action", "HISQ", "--mass", "1", "--tol",
           "1d-9", "--max-iterations", "1e4", "--precision", "Double_Single"});
  EXPECT_EQ(report.text.at("inputs/gauge/name"), in);
  EXPECT_PRED_FORMAT2(testing::IsSubstring,
                      "CHECKSUM = " + report.text.at("inputs/gauge/checksum") + '\n',
                      read_bytes(in));
  EXPECT_EQ(report.number("checksum_ok"), 1);
  EXPECT_EQ(report.text.at("inputs/action"), "hisq");
  EXPECT_EQ(report.text.at("inputs/precision"), "double-single");
  EXPECT_EQ(report.number("inputs/tol"), 1e-9);
  EXPECT_EQ(report.number("inputs/max_iterations"), 10000);
  EXPECT_EQ(report.number("inputs/naik_epsilon"), 0);
  EXPECT_EQ(report.text.at("inputs/time_bc"), "antiperiodic");
}

TEST_F(EverySubcommandAlone, ChecksItsArgumentsBeforeItOpensAFile) {
  const auto expect = [](Words flags, const std::string& words) {
    flags.insert(flags.begin(), {"propagator", "--gauge", "absent"});
    expect_refusal(flags, words);
  };
  expect({"--max-iterations", "1.5"}, "needs a whole number");
  expect({"--max-iterations", "1e10"}, "needs a whole number");
  expect({"--action", "wilson", "--kappa", "-1"}, "--kappa must lie between");
  expect({"--solver", "multigrid"}, "not a staggered one");
  expect({"--action", "wilson", "--kappa", "0.1", "--solver", "multigrid", "--mg-smoothing", "99"},
         "--mg-smoothing must lie");
  expect({"--origin", "0,-1,0,0"}, "--origin must lie");
  expect({"-o", out + "/x.npy"}, "its directory does not exist");
  expect_refusal({"propogator", "--mass", "1"}, "unknown subcommand 'propogator'", 2);
}

TEST_F(EverySubcommandAlone, RanksWithOtherArgumentsAreRefused) {
  const Words words{std::getenv("PLAQOS_MPIEXEC"),
                    "-n",
                    "1",
                    std::getenv("PLAQOS_COMMAND"),
                    "propagator",
                    ":",
                    "-n",
                    "1",
                    std::getenv("PLAQOS_COMMAND"),
                    "propagator",
                    "--action",
                    "staggered"};
  expect_refusal(Child(words).wait(),
                 "rank 0 has 'propagator' and rank 1 has 'propagator --action staggered'");
}

TEST_F(EverySubcommandAlone, AFailureOfOneRankIsTheStatusOfAll) {
  // Only the first rank prints, and so only it finds that it cannot.
  const CommandResult result =
      run_in_shell("\"$@\" > /dev/full; echo status $?",
                   {"propagator", "--dims", "2,2,2,4", "--mass", "1", "-o", out, "--quiet"}, 2);
  EXPECT_EQ(result.out, "status 2\nstatus 2\n");
  EXPECT_EQ(result.err, "plaqos: cannot write to standard output\n");
  EXPECT_TRUE(fs::exists(out));
}

TEST_F(EverySubcommandAlone, RefusesAnOutputTooLargeBeforeItWorks) {
  // 64 MiB or more, which leaves MPI its own files.
  const std::string script = "ulimit -f 131072; exec \"$@\"";
  expect_refusal(
      run_in_shell(script, {"generate", "--dims", "32,32,32,32", "--sweeps", "1e6", "-o", out}),
      "ulimit -f allows");
  expect_refusal(run_in_shell(script, {"propagator", "--dims", "32,32,32,32", "-o", out}),
                 "it needs 150995072 bytes");
  EXPECT_EQ(count_files(folder), 0);
}

TEST_F(EverySubcommandAlone, PrintsItsResultThoughSavingFails) {
  // With no hop in time, the solve is quick however long the lattice.
  const oracle::Box line{{2, 2, 2, 4096}};
  links = oracle::unit_links(line);
  for (int site = 0; site < line.volume(); ++site) oracle::set_matrix(links, 4 * site + 3, {});
  put_file(in, gauge_file(line, links, {"milc", 32}));
  // The result outgrows the pipe, so the command waits in printing until its output's name is
  // taken.
  const std::string script =
      "{ \"$@\"; echo $? >&2; } | { dd bs=1 count=1 status=none; echo old > '" + out + "'; cat; }";
  const CommandResult result =
      run_in_shell(script, {"propagator", "--gauge", in, "--action", "staggered", "--mass", "1",
                            "--links", "stored", "-o", out, "--quiet"});
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "\n 4095  ", result.out);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "it exists already", result.err);
  EXPECT_TRUE(result.err.ends_with("\n2\n"));
  EXPECT_EQ(read_bytes(out), "old\n");
}

TEST_F(EverySubcommandAlone, ASignalDuringAWriteLeavesNoPart) {
  for (const auto& [signal, ranks] : {std::pair{SIGINT, 1}, {SIGTERM, 1}, {SIGTERM, 2}}) {
    const Child child(
        plaqos_words({"generate", "--dims", "16,16,16,32", "--sweeps", "0", "-o", out}, ranks));
    EXPECT_TRUE(comes_true([&] {
      return std::any_of(fs::directory_iterator(folder.path()), {}, [](const fs::path& file) {
        std::array<char, 4096> start{};
        std::ifstream(file).read(start.data(), start.size());
        return start != decltype(start){};
      });
    }));
    child.send(signal);
    child.wait();
    fs::remove(out);  // the write may have won the race
    EXPECT_EQ(count_files(folder), 0);
  }
}

TEST_F(EverySubcommandAlone, LongWorkIsLoggedUnlessQuiet) {
  const Child quiet(
      plaqos_words({"generate", "--dims", "2,2,2,2", "--sweeps", "1e9", "-o", out, "--quiet"}));
  const Child logging(
      plaqos_words({"generate", "--dims", "2,2,2,2", "--sweeps", "1e9", "-o", out}));
  EXPECT_TRUE(comes_true([&] { return logging.err().ends_with(" of 1000000000\n"); }));
  std::this_thread::sleep_for(1s);
  for (const Child* child : {&quiet, &logging}) child->send(SIGTERM);
  const std::string log = logging.wait().err;
  EXPECT_PRED_FORMAT2(testing::IsSubstring, " s] heat bath\n[1", log);
  EXPECT_EQ(std::count(log.begin(), log.end(), '\n'), 2);
  EXPECT_EQ(quiet.wait().err, "");
  EXPECT_EQ(count_files(folder), 0);
}

}  // namespace
}  // namespace plaqos::test
