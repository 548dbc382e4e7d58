// Saved modes and multigrid set-ups.

#include <zlib.h>

#include "support/files.hpp"

namespace plaqos::test {
namespace {

/// Each rank has the whole of it.
GaugeField alone(const GaugeField& gauge) {
  return to_gauge(Lattice(gauge.lattice().extents(), MPI_COMM_SELF), gather(gauge));
}

TEST(SetupFiles, ModesReturnWholeOnAnyGrid) {
  const TemporaryFolder folder;
  const GaugeField gauge = hot_gauge(make_lattice({4, 2, 2, 6}));
  const Staggered dirac(gauge, {0.01}), dirac_alone(alone(gauge), {0.01});
  const Modes modes = lowest_modes(dirac, 13);
  write_modes(folder.path("modes"), modes);
  EXPECT_LE(std::ssize(read_bytes(folder.path("modes"))),
            modes_file_bytes(gauge.lattice(), modes.vectors().shape()));

  const Modes read = read_modes(folder.path("modes"), dirac_alone);
  EXPECT_EQ(read.values(), modes.values());
  EXPECT_EQ(read.residuals(), modes.residuals());
  EXPECT_EQ(read.tolerance(), modes.tolerance());
  EXPECT_EQ(read.vectors().export_sites(), gather(modes.vectors()));
  const auto solved = [](const Deflated& deflated, int max_iterations) {
    return solve(deflated, random_field(deflated.lattice(), 1),
                 {.max_iterations = max_iterations, .precision = SolvePrecision::double_only});
  };
  // Each grid rounds its sums in its own way, which CG amplifies: grids compare by the first steps.
  EXPECT_LT(difference(gather(solved({dirac_alone, read}, 10).solution),
                       gather(solved({dirac, modes}, 10).solution)),
            1e-11);

  // One rank writes the same vectors. The head has a sum over the links, which each grid rounds
  // in its own way.
  const std::string own = folder.path("rank" + std::to_string(rank()));
  write_modes(own, read);
  const auto data_of = [](const std::string& path) {
    const std::string bytes = read_bytes(path);
    const std::size_t start = bytes.find("plaqos-vector-data");
    return bytes.substr(start, bytes.find("<head>", start) - start);
  };
  EXPECT_TRUE(data_of(own) == data_of(folder.path("modes")));
  MPI_Barrier(MPI_COMM_WORLD);
  const Modes returned = read_modes(folder.path("rank0"), dirac);
  EXPECT_EQ(gather(returned.vectors()), gather(modes.vectors()));
  const SolveResult before = solved({dirac, modes}, 1000), after = solved({dirac, returned}, 1000);
  EXPECT_TRUE(after.report.converged);
  EXPECT_EQ(after.report.iterations, before.report.iterations);
  EXPECT_EQ(gather(after.solution), gather(before.solution));
}

TEST(SetupFilesAlone, TheFormatIsAsTheManualSays) {
  const TemporaryFolder folder;
  const Wilson dirac(hot_gauge(Lattice({2, 2, 2, 2})), {.kappa = 0.1});
  const Modes modes = lowest_modes(dirac, 3, {1e-10});
  write_modes(folder.path("modes"), modes);
  const std::string bytes = read_bytes(folder.path("modes"));
  const Values vectors = gather(modes.vectors());
  const std::string data(reinterpret_cast<const char*>(vectors.data()), 16 * vectors.size());
  EXPECT_EQ(bytes.find(data), bytes.find("plaqos-vector-data") + 128);
  std::array<char, 9> sum{};
  std::snprintf(sum.data(), sum.size(), "%08lx",
                crc32_z(0, reinterpret_cast<const Bytef*>(data.data()), data.size()));
  EXPECT_NE(bytes.find(std::string("<data>") + sum.data()), std::string::npos);
  EXPECT_EQ(gather(read_modes(folder.path("modes"), dirac.with_mu(0.1)).vectors()), vectors);
}

TEST(SetupFiles, DamageAndOtherOperatorsAreRefused) {
  const TemporaryFolder folder;
  const GaugeField gauge = hot_gauge(make_lattice({2, 2, 2, 4}));
  const Hisq dirac(gauge, {});
  const std::string path = folder.path("modes"), bad = folder.path("bad");
  write_modes(path, lowest_modes(dirac, 2));
  const std::string good = read_bytes(path);
  const auto read = [&](const std::string& bytes) {
    return read_modes(put_file(bad, bytes), dirac);
  };
  const auto flipped = [&](const char* record) {
    std::string bytes = good;
    bytes[bytes.find(record) + 130] ^= 1;
    return bytes;
  };
  EXPECT_ERROR(read(flipped("plaqos-vector-data")), "checksum of its vectors");
  EXPECT_ERROR(read(flipped("plaqos-table")), "checksum of its header");
  EXPECT_ERROR(read(good.substr(0, good.size() - 300)), "truncated");
  EXPECT_ERROR(read(good.substr(0, good.find("plaqos-checksums") - 16)), "truncated");
  EXPECT_ERROR(read(replaced(good, "<version>1", "<version>2")), "has version 2");
  EXPECT_ERROR(read(""), "no modes or set-up");
  write_gauge(bad, gauge, {.format = GaugeFormat::ildg});
  EXPECT_ERROR(read_modes(bad, dirac), "no modes or set-up");

  EXPECT_ERROR(read_modes(path, Hisq(hot_gauge(gauge.lattice(), 2), {})), "differs in its links");
  EXPECT_ERROR(read_modes(path, Hisq(gauge, {.naik_epsilon = -0.1})), "its Naik epsilon");
  EXPECT_ERROR(read_modes(path, Hisq(gauge, {.boundary = periodic_time})), "its boundary phases");
  EXPECT_ERROR(read_modes(path, Hisq(hot_gauge(make_lattice({2, 2, 2, 24})), {})),
               "its lattice is");
  EXPECT_ERROR(read_multigrid(path, Wilson(gauge, {})), "holds 'modes', not multigrid");
  // Links that were saved in single precision are still the same.
  write_gauge(bad, gauge, {.precision = Precision::float32});
  const GaugeField rounded = read_gauge(bad, MPI_COMM_WORLD, {requested_options()});
  EXPECT_EQ(read_modes(path, Hisq(rounded, {})).count(), 2);
}

TEST(SetupFilesAlone, NoTruncationPassesForAFile) {
  const TemporaryFolder folder;
  const Staggered dirac(hot_gauge(Lattice({2, 2, 2, 2})), {});
  write_modes(folder.path("modes"), lowest_modes(dirac, 1));
  const std::string good = read_bytes(folder.path("modes"));
  for (std::size_t size = 0; size + 8 < good.size(); size += 7) {
    EXPECT_ERROR(read_modes(put_file(folder.path("cut"), good.substr(0, size)), dirac),
                 "cannot read");
  }
}

TEST(SetupFiles, MultigridTakesTheSameIterationsOnOneRank) {
  const TemporaryFolder folder;
  const GaugeField gauge = random_gauge(make_lattice({4, 2, 2, 6}), 1, 0.3);
  const WilsonOptions options{.kappa = 0.13, .csw = 1, .mu = 0.05};
  const Multigrid made(Wilson(gauge, options),
                       {.coarsenings = {{.test_vectors = 2}}, .setup_iterations = 1});
  const std::string path = folder.path("setup");
  write_multigrid(path, made);
  EXPECT_FALSE(holds_modes(path, gauge.lattice()));
  const Multigrid read = read_multigrid(path, Wilson(alone(gauge), options));
  EXPECT_EQ(read.options().coarsenings[0].block, made.options().coarsenings[0].block);
  const auto iterations = [](const Multigrid& multigrid) {
    return solve(multigrid, random_field(multigrid.lattice(), 1, {multigrid.kind()}))
        .report.iterations;
  };
  EXPECT_EQ(iterations(read), iterations(made));
  EXPECT_ERROR(read_multigrid(path, Wilson(gauge, {.kappa = 0.13, .csw = 2})), "csw (1, not 2)");
}

}  // namespace
}  // namespace plaqos::test
