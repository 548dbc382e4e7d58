// What a kernel does wrong stops it where Kokkos checks bounds, as it does in this file alone.

#include <Kokkos_Core.hpp>

#if !defined(KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK)
#define KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK
#endif

#include <gtest/gtest.h>

#include <plaqos/kernels.hpp>

#include "support/support.hpp"

namespace plaqos::test {
namespace {

// A forked child can use neither MPI nor a device. So it launches nothing, but calls on the host
// what a kernel would call, and that stops before it reads.
TEST(BoundsAlone, AReadOutOfReachStopsWithAMessageOnOneRankToo) {
  const Lattice lattice({4, 4, 4, 4}, MPI_COMM_SELF);
  GaugeField gauge(lattice);
  FermionField field(lattice);
  const Field<double> scalars(lattice);
  const auto u = with_halo(gauge, {1, 1, 1, 2});
  const auto psi = with_halo(field, 1);
  const auto links = accessor(gauge);
  const auto vectors = accessor(field);
  const Site x(lattice.state().geometry, 0);

  EXPECT_DEATH(u(x.step(0, 2), 0), "beyond the depth of its halo");
  EXPECT_DEATH(u(x.step(3, -2).step(3, -1), 0), "beyond the depth of its halo");
  EXPECT_DEATH(psi(x.step(2, -2)), "beyond the depth of its halo");
  EXPECT_DEATH(u(x.step(3, -2).step(0), 4), "no value of this number");
  EXPECT_DEATH(psi.spinor(x, 1), "no such source or component");
  EXPECT_DEATH(x.step(4), "a direction must be");
  EXPECT_DEATH(scalars(x.step(0)), "only a halo reaches another site");
  EXPECT_DEATH(vectors.store(x.step(0), 0, 0, {}), "only a halo reaches another site");

  EXPECT_DEATH(links.load(-1, 0), "as when site_at gives -1");
  EXPECT_DEATH(links.store(-1, 0, {}), "as when site_at gives -1");
  EXPECT_DEATH(vectors.load(0, -1), "as when site_at gives -1");
  EXPECT_DEATH(vectors.store(0, -1, 0, {}), "as when site_at gives -1");
}

}  // namespace
}  // namespace plaqos::test
