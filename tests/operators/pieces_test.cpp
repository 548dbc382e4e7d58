// Boxes large enough that a stencil is cut into inner and outer rows, and batches large enough to
// travel in parts. The answers are those of one rank without halos, which other tests hold to the
// oracles.

#include <gtest/gtest.h>

#include <plaqos/comm/detail/face_halo.hpp>

#include "support/wilson.hpp"

namespace plaqos::test {
namespace {

using Work = std::function<Values(const Lattice&)>;

void expect_as_without_halos(const Lattice& lattice, double tolerance, const Work& work) {
  EXPECT_LT(difference(work(lattice), work(Lattice(lattice.extents(), MPI_COMM_SELF))), tolerance);
}

Work applying(const std::function<DiracOperator(const GaugeField&)>& make, int sources,
              Precision precision) {
  return [=](const Lattice& lattice) {
    const DiracOperator dirac = make(random_gauge(lattice, 1, 0.3));
    const FieldShape shape{dirac.kind(), sources, Sites::all, precision};
    FermionField out(lattice, shape);
    dirac.apply(out, random_field(lattice, 2, shape));
    return gather(out);
  };
}

DiracOperator long_links(const GaugeField& u) {
  return ImprovedStaggered({u, u},
                           {.boundary = twisted_boundary, .link_format = LinkFormat::reals9});
}

DiracOperator two_flavours(const GaugeField& u) { return Wilson(u, doublet); }

/// The runs in each piece of a stencil of this depth.
std::vector<int> runs_in_pieces(const Lattice& lattice, int depth) {
  std::vector<int> runs;
  lattice.state().workspace<detail::GhostZone>(depth).run(
      {1, 8, [](const auto&, const auto&) {},
       [&](const Queue&, const detail::Piece& piece) { runs.push_back(piece.run_count); }});
  return runs;
}

TEST(Pieces, OfHopsOnAnyGrid) {
  Coordinates extents = requested_options().grid.value_or(Coordinates{1, 1, 1, ranks()});
  for (int mu = 0; mu < 4; ++mu) extents[mu] *= extents[mu] > 1 || mu == 3 ? 8 : mu == 0 ? 4 : 2;
  const Lattice lattice = make_lattice(extents);
  for (const auto& make : {long_links, two_flavours}) {
    expect_as_without_halos(lattice, 1e-13, applying(make, 7, Precision::float64));
  }
}

TEST(PiecesAlone, OfHopsInEveryPrecision) {
  for (const int x_halo : {0, 1}) {
    const Lattice deep = lattice_with_halos({4, 4, 14, 12}, 12 + x_halo);
    const Lattice wide = lattice_with_halos({32, 6, 2, 6}, 10 + x_halo);
    EXPECT_EQ(runs_in_pieces(deep, 3), (std::vector{6, 36}));
    EXPECT_EQ(runs_in_pieces(wide, 1), (std::vector{8, 28}));
    for (const Precision precision : all_precisions) {
      for (const int sources : {1, 11}) {
        expect_as_without_halos(deep, rounding(precision),
                                applying(long_links, sources, precision));
        expect_as_without_halos(wide, rounding(precision),
                                applying(two_flavours, sources, precision));
      }
    }
  }
}

TEST(PiecesAlone, OfHopsInSlabs) {
  expect_as_without_halos(lattice_with_halos({16, 16, 32, 2}, 4), 1e-13,
                          applying(long_links, 12, Precision::float64));
}

TEST(PiecesAlone, OfAFirstHopWaitForItsLinksToBeRounded) {
  if (!detail::has_device_memory()) GTEST_SKIP() << "only a GPU runs pieces side by side";
  for (const auto& make : {long_links, two_flavours}) {
    expect_as_without_halos(lattice_with_halos({32, 32, 32, 16}, 8), rounding(Precision::float32),
                            applying(make, 1, Precision::float32));
  }
}

TEST(PiecesAlone, LeaveTheSumsOfCg) {
  const Lattice lattice = lattice_with_halos({8, 4, 2, 8}, 9);
  const std::function<DiracOperator(const GaugeField&)> one_flavour = [](const GaugeField& u) {
    return Wilson(u, twisted_clover);
  };
  for (const auto& make : {std::function(long_links), one_flavour}) {
    // Far from converged, so that a wrong coefficient is not made up for.
    expect_as_without_halos(lattice, 1e-4, [&](const Lattice& on) {
      const DiracOperator dirac = make(random_gauge(on, 1, 0.3));
      return gather(solve(dirac, random_field(on, 2, {dirac.kind(), 8}),
                          {.max_iterations = 4,
                           .solver = Solver::cg,
                           .precision = SolvePrecision::double_single})
                        .solution);
    });
  }
}

TEST(PiecesAlone, OfForcesSmearingAndFlow) {
  for (const int set : {8, 9}) {
    const Lattice lattice = lattice_with_halos({4, 2, 2, 10}, set);
    expect_as_without_halos(lattice, 1e-12, [](const Lattice& on) {
      GaugeField gauge = random_gauge(on, 1, 0.3);
      MomentumField momenta(on);
      HisqForce(on).add(momenta, 1, gauge, random_field(on, 2, {.sources = 2}),
                        std::vector<ForceTerm>{{1, 0}, {0.5, -0.2}});
      add_wilson_gauge_force(momenta, 1, gauge, 6);
      evolve_links(gauge, 0.01, momenta);
      gradient_flow(gauge, {.kind = FlowKind::symanzik, .steps = 1});
      gauge = smear_links(smear_links(gauge, Stout{}), Ape{});
      return gather(hisq_links(gauge).long_links);
    });
  }
}

}  // namespace
}  // namespace plaqos::test
