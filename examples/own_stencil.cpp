// example-own-stencil GAUGE_FILE: prints the mean 2x1 Wilson loop, alone or under mpirun.

#include <cstdio>
#include <plaqos/kernels.hpp>

double mean_rectangle(const plaqos::GaugeField& gauge) {
  const auto u = plaqos::with_halo(gauge, 2);
  const auto rectangles = KOKKOS_LAMBDA(plaqos::Site x) {
    double sum = 0;
    for (int mu = 0; mu < 4; ++mu) {
      for (int nu = 0; nu < 4; ++nu) {
        if (nu == mu) continue;
        const auto lower = u(x, mu) * u(x.step(mu), mu) * u(x.step(mu, 2), nu);
        const auto upper = u(x, nu) * u(x.step(nu), mu) * u(x.step(nu).step(mu), mu);
        sum += real(trace(lower * adjoint(upper)));
      }
    }
    return sum;
  };
  const plaqos::Lattice& lattice = gauge.lattice();
  return plaqos::sum_sites(lattice, "rectangle", rectangles) / (3 * 12.0 * lattice.volume());
}

int main(int argc, char** argv) try {
  const plaqos::Runtime runtime(argc, argv);
  if (argc != 2) throw plaqos::Error("usage: example-own-stencil GAUGE_FILE");
  const plaqos::GaugeField gauge = plaqos::read_gauge(argv[1]);
  const double rectangle = mean_rectangle(gauge);
  if (gauge.lattice().rank() == 0) std::printf("rectangle %.15f\n", rectangle);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
