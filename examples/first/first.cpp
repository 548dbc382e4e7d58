// first GAUGE_FILE: prints the HISQ pion correlator, a time slice on each line.
#include <cstdio>
#include <plaqos/plaqos.hpp>

int main(int argc, char** argv) {
  const plaqos::Runtime runtime(argc, argv);
  try {
    if (argc != 2) throw plaqos::Error("usage: first GAUGE_FILE");
    const auto gauge = plaqos::read_gauge(argv[1]);
    const plaqos::Hisq dirac(gauge, {.mass = 0.05});
    const auto source = plaqos::point_source(dirac, {0, 0, 0, 0});
    const auto [solution, report] = plaqos::solve(dirac, source, {.tolerance = 1e-10});
    for (const double value : plaqos::time_slice_norm2(solution)) {
      if (gauge.lattice().rank() == 0) std::printf("%.12e\n", value);
    }
    if (!report.converged) throw plaqos::Error("the solve did not converge");
  } catch (const plaqos::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
