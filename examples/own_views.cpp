// A host code that owns MPI, Kokkos, an execution-space instance and its Views. It solves the
// Wilson equation in a constant colour-magnetic field, and no field passes through the host.

#include <cstdio>
#include <numbers>
#include <plaqos/core/kokkos_queue.hpp>
#include <plaqos/fields/kokkos_views.hpp>
#include <plaqos/plaqos.hpp>

namespace {

using Space = Kokkos::DefaultExecutionSpace;
using Complex = Kokkos::complex<double>;
using Links = Kokkos::View<Complex* [4][3][3], Kokkos::LayoutLeft>;  // site, mu, row, column
using Spinors = Kokkos::View<Complex* [4][3], Kokkos::LayoutLeft>;   // site, spin, colour

constexpr int extent = 8;

Space own_instance() {
#if KOKKOS_VERSION >= 40000
  return Kokkos::Experimental::partition_space(Space(), 1)[0];
#else
  return {};
#endif
}

bool run(MPI_Comm comm, const Space& space) {
  const plaqos::Lattice lattice({extent, extent, extent, extent}, comm,
                                {.queue = plaqos::queue_on(space)});
  const int sites = static_cast<int>(lattice.local_volume());
  const int first_x = lattice.origin()[0], local_x = lattice.local_extents()[0];
  const bool has_origin = lattice.origin() == plaqos::Coordinates{};
  const Kokkos::RangePolicy<Space> each_site(space, 0, sites);

  const Links u(Kokkos::view_alloc(space, "links"), sites);
  const Spinors psi(Kokkos::view_alloc(space, "spinors"), sites);
  Kokkos::parallel_for(
      "fill", each_site, KOKKOS_LAMBDA(int site) {
        const double angle = 2 * std::numbers::pi * (first_x + site % local_x) / extent;
        for (int i = 0; i < 12; ++i) u(site, i / 3, i % 3, i % 3) = 1;
        u(site, 1, 0, 0) = Complex(cos(angle), sin(angle));
        u(site, 1, 1, 1) = Complex(cos(angle), -sin(angle));
        if (has_origin && site == 0) psi(site, 0, 0) = 1;
      });

  // All of this is queued on `space`, so there is nothing to fence.
  plaqos::GaugeField gauge(lattice);
  plaqos::FermionField source(lattice, {.kind = plaqos::FermionKind::wilson});
  plaqos::import_view(gauge, u);
  plaqos::import_view(source, psi);
  const auto [solution, report] = plaqos::solve(plaqos::Wilson(gauge, {.kappa = 0.11}), source);
  plaqos::export_view(psi, solution);

  double norm2 = 0;
  Kokkos::parallel_reduce(
      "norm", each_site,
      KOKKOS_LAMBDA(int site, double& sum) {
        for (int i = 0; i < 12; ++i) {
          sum += (Kokkos::conj(psi(site, i / 3, i % 3)) * psi(site, i / 3, i % 3)).real();
        }
      },
      norm2);
  MPI_Allreduce(MPI_IN_PLACE, &norm2, 1, MPI_DOUBLE, MPI_SUM, comm);
  const double plaquette = plaqos::plaquette(gauge);
  if (lattice.rank() == 0) {
    std::printf("plaquette %.12f, |x|^2 = %.10f after %d iterations\n", plaquette, norm2,
                report.iterations);
  }
  return report.converged && std::abs(norm2 / plaqos::norm2(solution)[0] - 1) < 1e-12;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  bool solved = false;
  try {
    solved = run(MPI_COMM_WORLD, own_instance());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  Kokkos::finalize();
  MPI_Finalize();
  return solved ? 0 : 1;
}
