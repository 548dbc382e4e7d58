// example-laplacian, alone or under mpirun: applies the covariant Laplacian to a Wilson field, with
// antiperiodic time, and checks it against the Wilson operator.

#include <cstdio>
#include <plaqos/kernels.hpp>

using plaqos::FermionField;

/// The sum over mu of U_mu(x) psi(x + mu) + U_mu(x - mu)† psi(x - mu) - 2 psi(x).
FermionField laplacian(const plaqos::GaugeField& gauge, const FermionField& field) {
  FermionField result(field.lattice(), field.shape());
  const auto u = plaqos::with_halo(gauge, 1);
  const auto psi = plaqos::with_halo(field, 1, plaqos::antiperiodic_time);
  const auto out = plaqos::accessor(result);
  const auto stencil = KOKKOS_LAMBDA(plaqos::Site x) {
    plaqos::Spinor<double> sum = -8 * psi.spinor(x);
    for (int mu = 0; mu < 4; ++mu) {
      const plaqos::Site behind = x.step(mu, -1);
      sum += u(x, mu) * psi.spinor(x.step(mu)) + adjoint(u(behind, mu)) * psi.spinor(behind);
    }
    out.store_spinor(x, 0, 0, sum);
  };
  plaqos::for_each_site(field.lattice(), "laplacian", stencil);
  return result;
}

int main(int argc, char** argv) try {
  const plaqos::Runtime runtime(argc, argv);
  const plaqos::Lattice lattice({4, 4, 4, 8});
  const plaqos::GaugeField gauge = plaqos::random_gauge(lattice, 1, 0.3);
  const FermionField psi = plaqos::random_field(lattice, 2, {.kind = plaqos::FermionKind::wilson});
  FermionField rest = laplacian(gauge, psi), applied = psi;
  const double size = norm2(rest)[0];

  // The Wilson term is the Laplacian: at kappa = 1/8, M + M† is minus that.
  const plaqos::Wilson dirac(gauge, {.kappa = 0.125});
  for (const plaqos::Dagger dagger : {plaqos::Dagger::no, plaqos::Dagger::yes}) {
    dirac.apply(applied, psi, dagger);
    axpby(1, applied, 1, rest);
  }
  const double error = std::sqrt(norm2(rest)[0] / size);
  if (lattice.rank() == 0) std::printf("|Laplacian psi|^2 = %.10f, off by %.1e\n", size, error);
  return error < 1e-13 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
