// An operator and a preconditioner of one's own: HISQ quarks with a mass that varies in space.

#include <cstdio>
#include <plaqos/fields/kokkos_accessors.hpp>
#include <plaqos/plaqos.hpp>

namespace {

using namespace plaqos;

/// out = keep * out + mass(x)^power * in, for a mass that grows with the distance from the origin.
void add_mass(FermionField& out, double keep, double power, const FermionField& in) {
  const auto result = accessor(out);
  const auto psi = accessor(in);
  const SiteMap map(in.lattice());
  const int sources = in.shape().sources;
  Kokkos::parallel_for(
      "add_mass", each_site(in.lattice()), KOKKOS_LAMBDA(int site) {
        const Coordinates x = map.coordinates(site);
        const double factor = pow(2.0 + x[0] * x[0] + x[1] * x[1] + x[2] * x[2], power);
        for (int source = 0; source < sources; ++source) {
          ColourArray v = psi.load(source, site);
          const ColourArray old = result.load(source, site);
          for (int colour = 0; colour < 3; ++colour)
            v[colour] = keep * old[colour] + factor * v[colour];
          result.store(source, site, 0, v);
        }
      });
}

/// D + mass(x)
struct TrappedQuark {
  Hisq massless;

  void apply(FermionField& out, const FermionField& in, Dagger dagger) const {
    massless.hop(out, in, dagger);
    add_mass(out, 1, 1, in);
  }
};

bool show(const char* method, const SolveResult& result) {
  if (result.solution.lattice().rank() == 0) {
    std::printf("%-28s %4d iterations, residual %.1e\n", method, result.report.iterations,
                result.report.true_residual);
  }
  return result.report.converged;
}

}  // namespace

int main(int argc, char** argv) try {
  const Runtime runtime(argc, argv);
  const Lattice lattice({4, 4, 4, 8});
  const CustomOperator dirac(lattice, TrappedQuark{Hisq(random_gauge(lattice, 1, 0.3), {})});
  const FermionField source = point_source(dirac, {0, 0, 0, 0});
  const auto jacobi = [](FermionField& out, const FermionField& in) { add_mass(out, 0, -1, in); };

  const bool plain = show("CG on the normal equations", solve(dirac, source));
  const bool preconditioned = show("GCR with Jacobi", solve(Preconditioned(dirac, jacobi), source));
  return plain && preconditioned ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
