// plaqos-endings CASE: ways for a program to end that no test inside a running one can try.

#include <cstdio>
#include <map>
#include <optional>
#include <plaqos/plaqos.hpp>
#include <string>

namespace {

using namespace plaqos;

/// The other ranks then wait in a sum.
void map_throws(int argc, char** argv) {
  const Runtime runtime(argc, argv);
  const Lattice lattice({4, 4, 4, 4});
  const CustomOperator failing(lattice, [&](FermionField& /*out*/, const FermionField& in) {
    if (lattice.rank() == 1) throw std::range_error("trouble in the map");
    norm2(in);
  });
  (void)solve(failing, random_field(lattice, 1));
}

void bad_argument(int argc, char** argv) {
  const Runtime runtime(argc, argv);
  const Lattice lattice({4, 4, 4, 4});
  const FermionField x(lattice), odd(lattice, {.sites = Sites::odd});
  dot(x, lattice.rank() == 1 ? odd : x);
}

void callers_exception(int argc, char** argv) {
  const Runtime runtime(argc, argv);
  const Lattice lattice({4, 4, 4, 4});
  if (lattice.rank() == 1) throw std::range_error("the caller's own trouble");
  lattice.sum(1.0);
}

void field_outlives_runtime(int argc, char** argv) {
  std::optional<SolveResult> result;
  std::optional<Hisq> dirac;
  {
    const Runtime runtime(argc, argv);
    const Lattice lattice({4, 4, 4, 4}, MPI_COMM_WORLD, {.force_halo = {true}});
    result =
        solve(dirac.emplace(GaugeField(lattice), HisqOptions{.mass = 1}), random_field(lattice, 1));
  }
  try {
    norm2(result->solution);
  } catch (const Error& error) {
    std::puts(error.what());
  }
}

void runtime_on_one_rank(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 1) {
    const Runtime runtime(argc, argv);
    std::printf("plaquette %g\n", plaquette(GaugeField(Lattice({2, 2, 2, 2}, MPI_COMM_SELF))));
  }
  MPI_Finalize();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)(int, char**)> cases{
      {"map_throws", map_throws},
      {"bad_argument", bad_argument},
      {"callers_exception", callers_exception},
      {"field_outlives_runtime", field_outlives_runtime},
      {"runtime_on_one_rank", runtime_on_one_rank}};
  cases.at(argc == 2 ? argv[1] : "")(argc, argv);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
