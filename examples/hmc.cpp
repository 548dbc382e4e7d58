// example-hmc [TRAJECTORIES [WARM_UP]], alone or under mpirun: see hmc.hpp for the algorithm.

#include "hmc.hpp"

#include <charconv>
#include <cmath>
#include <cstdio>
#include <random>

namespace {

using namespace example;

constexpr double beta = 5.5, mass = 0.1, tolerance = 1e-10, length = 0.5;
constexpr int steps = 8;

int count_from(std::string_view text, int least) {
  int count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error == std::errc() && end == text.end() && count >= least) return count;
  throw Error("usage: example-hmc [TRAJECTORIES, at least 2 [WARM_UP, at least 0]]");
}

void run(int trajectories, int warm_up) {
  const Lattice lattice({4, 4, 4, 4});
  const Hmc hmc(lattice, beta, mass, tolerance);
  GaugeField links = random_gauge(lattice, 1, 0.3);
  std::mt19937_64 dice(1);  // the same on every rank
  double sum = 0, sum_of_squares = 0, accepted = 0;

  for (int n = -warm_up; n < trajectories; ++n) {
    State state = hmc.refresh(links, dice());
    const double before = hmc.energy(state);
    hmc.integrate(state, length, steps);
    const double change = hmc.energy(state) - before;
    const double weight = std::exp(-change);
    // Far from equilibrium the energy changes a lot, so the first half of the warm-up has no test.
    const bool accept = std::uniform_real_distribution()(dice) < weight || n < -warm_up / 2;
    if (accept) {
      links = state.links;
      reunitarise(links);
    }
    const double mean_plaquette = plaquette(links);
    if (lattice.rank() == 0) {
      std::printf("%5d  dH %+.5f  %s  plaquette %.6f\n", n, change,
                  accept ? "accepted" : "rejected", mean_plaquette);
    }
    if (n < 0) continue;
    sum += weight;
    sum_of_squares += weight * weight;
    accepted += accept ? 1 : 0;
  }

  const double mean = sum / trajectories;
  const double error =
      std::sqrt((sum_of_squares / trajectories - mean * mean) / (trajectories - 1));
  if (lattice.rank() == 0) {
    std::printf("<exp(-dH)> = %.4f +- %.4f, acceptance %.2f\n", mean, error,
                accepted / trajectories);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const plaqos::Runtime runtime(argc, argv);
  run(argc > 1 ? count_from(argv[1], 2) : 20, argc > 2 ? count_from(argv[2], 0) : 20);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
