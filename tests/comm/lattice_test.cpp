#include <gtest/gtest.h>

#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/comm/detail/rank_grid.hpp>

#include "support/support.hpp"

namespace plaqos::test {
namespace {

using detail::RankGrid;

/// On one node.
Coordinates choose_grid(const Coordinates& extents, int ranks,
                        const std::optional<Coordinates>& wanted) {
  return RankGrid(extents, std::vector<int>(ranks), wanted).shape();
}

/// The sites on faces between nodes.
std::int64_t surface_between(const Coordinates& extents, const std::vector<int>& nodes,
                             const RankGrid& grid) {
  std::int64_t sites = 0;
  for (int r = 0; r < std::ssize(nodes); ++r) {
    EXPECT_EQ(grid.rank_at(grid.position(r)), r);
    for (int mu = 0; mu < 4; ++mu) {
      Coordinates next = grid.position(r);
      ++next[mu];
      if (nodes[grid.rank_at(next)] == nodes[r]) continue;
      sites += detail::volume_of(extents) / std::ssize(nodes) / (extents[mu] / grid.shape()[mu]);
    }
  }
  return sites;
}

TEST(RankGridAlone, ChoosesTheLeastSurface) {
  EXPECT_EQ(choose_grid({8, 8, 8, 8}, 2, {}), (Coordinates{1, 1, 1, 2}));
  EXPECT_EQ(choose_grid({32, 8, 8, 8}, 4, {}), (Coordinates{4, 1, 1, 1}));
  EXPECT_EQ(choose_grid({4, 6, 4, 4}, 3, {}), (Coordinates{1, 3, 1, 1}));
  EXPECT_EQ(choose_grid({64, 64, 64, 128}, 512, {}), (Coordinates{4, 4, 4, 8}));
}

TEST(RankGridAlone, KeepsTheLargestFacesInsideNodesHoweverRanksAreDealt) {
  const Coordinates extents{32, 32, 32, 128};
  std::vector<int> in_blocks, in_turn;
  for (int r = 0; r < 16; ++r) {
    in_blocks.push_back(r / 4 * 4);
    in_turn.push_back(r % 4);
  }
  for (const std::vector<int>& nodes : {in_blocks, in_turn}) {
    // Four nodes can do no better than four cuts across time.
    EXPECT_EQ(surface_between(extents, nodes, RankGrid(extents, nodes, {})), 4 * 32 * 32 * 32);
  }
  const std::vector<int> unequal{0, 0, 2, 2, 2, 2};
  EXPECT_EQ(surface_between({8, 8, 8, 48}, unequal, RankGrid({8, 8, 8, 48}, unequal, {})), 2 * 512);
}

TEST(RankGridAlone, KeepsTheCallersOrderOnAGivenGrid) {
  const RankGrid grid({8, 8, 8, 12}, {0, 1, 0, 1, 0, 1}, Coordinates{2, 1, 1, 3});
  for (int r = 0; r < 6; ++r) EXPECT_EQ(grid.position(r), (Coordinates{r % 2, 0, 0, r / 2}));
}

TEST(RankGridAlone, ARefusalNamesAGridThatWorks) {
  EXPECT_ERROR(choose_grid({6, 6, 6, 6}, 2, {{2, 1, 1, 1}}),
               "odd local x extent; the grid 1,1,1,2 works");
  EXPECT_ERROR(choose_grid({6, 4, 4, 4}, 3, {{1, 1, 1, 3}}),
               "3 does not divide the t extent; the grid 3,1,1,1 works");
  EXPECT_ERROR(choose_grid({4, 4, 4, 4}, 2, {{1, 1, 2, 2}}), "it has 4 ranks, the job 2");
  EXPECT_ERROR(choose_grid({4, 4, 4, 4}, 1, {{0, 1, 1, 1}}), "0 does not divide");
  EXPECT_ERROR(choose_grid({4, 4, 4, 4}, 3, {}), "the grid 1,1,1,2 works, on 2 ranks");
}

TEST(Lattice, BadExtentsAreRefusedBeforeMemoryIsTaken) {
  EXPECT_ERROR(Lattice({4, 4, 5, 4}), "z extent is odd");
  EXPECT_ERROR(Lattice({4, 0, 4, 4}), "y extent must be between 2 and");
  EXPECT_ERROR(Lattice({1'000'000, 1'000'000, 1'000'000, 1'000'000}), "must be between 2 and");
  EXPECT_ERROR(Lattice({192, 192, 192, 384}), "use more ranks");
  EXPECT_ERROR(Lattice({4, 4, 4, 4}, MPI_COMM_NULL), "MPI_COMM_NULL");
  if (ranks() > 1) {
    EXPECT_ERROR(Lattice({12, 12, 12, rank() == 0 ? 12 : 24}), "the same on every rank");
  }
}

TEST(Lattice, AFailedAllocationOnOneRankIsNamedOnAll) {
  const Lattice lattice = make_lattice();
  const std::size_t bytes = rank() == ranks() - 1 ? std::size_t{1} << 50 : 64;
  EXPECT_ERROR(lattice.state().allocate("a large field", bytes),
               "1125899906842624 bytes for a large field");
  EXPECT_DOUBLE_EQ(plaquette(GaugeField(lattice)), 1);
}

TEST(Lattice, GivesItsRanksTheirSumsAndTheTransport) {
  const Lattice lattice = make_lattice();
  int relation = MPI_UNEQUAL;
  MPI_Comm_compare(lattice.communicator(), MPI_COMM_WORLD, &relation);
  EXPECT_EQ(relation, MPI_CONGRUENT);
  const double all = ranks() * (ranks() - 1) / 2.0;
  EXPECT_EQ(lattice.sum(1.0 * rank()), all);
  EXPECT_EQ(lattice.sum(std::complex<double>(1, rank())), std::complex<double>(ranks(), all));
  std::vector<double> values{2, -1.0 * rank()};
  lattice.sum(values);
  EXPECT_EQ(values, (std::vector<double>{2.0 * ranks(), -all}));

  EXPECT_EQ(lattice_with_halos({2, 2, 2, 2}, 15).transport(), std::nullopt);
  EXPECT_NE(lattice.transport(), Transport::automatic);
  if (ranks() == 1) return;
  EXPECT_TRUE(lattice.transport().has_value());
  EXPECT_ERROR(Lattice(lattice.extents(), MPI_COMM_WORLD,
                       {.transport = rank() == 0 ? Transport::staged : Transport::direct}),
               "the transport must be the same");
}

TEST(Lattice, SplitCommunicatorsWorkSideBySide) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank() % 2, rank(), &half);
  const Coordinates extents{4, 2, 4, rank() % 2 == 0 ? 4 : 8};
  const Lattice shared(extents, half);
  MPI_Comm_free(&half);  // the lattice has its own duplicate

  const auto correlator = [](const Lattice& lattice) {
    const Hisq dirac(random_gauge(lattice, 1, 0.5), {.mass = 0.5});
    return time_slice_norm2(solve(dirac, random_field(lattice, 2), {.tolerance = 1e-13}).solution);
  };
  const std::vector<double> together = correlator(shared);
  const std::vector<double> alone = correlator(Lattice(extents, MPI_COMM_SELF));
  for (int t = 0; t < extents[3]; ++t) EXPECT_NEAR(together[t] / alone[t], 1, 1e-11);
}

}  // namespace
}  // namespace plaqos::test
