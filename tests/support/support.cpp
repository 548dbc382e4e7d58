#include "support/support.hpp"

#include <plaqos/comm/detail/rank_grid.hpp>

namespace plaqos::test {
namespace {

// Calls visit(local offset, global offset) for each number of this rank.
template <class Visit>
void for_each_local(const Lattice& lattice, std::size_t local_size, int blocks,
                    const Visit& visit) {
  const std::size_t per_site = local_size / blocks / lattice.local_volume();
  const oracle::Box local{lattice.local_extents()};
  const oracle::Box global{lattice.extents()};
  for (int site = 0; site < local.volume(); ++site) {
    Coordinates x = local.coordinates(site);
    for (int mu = 0; mu < 4; ++mu) x[mu] += lattice.origin()[mu];
    for (int block = 0; block < blocks; ++block) {
      for (std::size_t k = 0; k < per_site; ++k) {
        visit((block * local.volume() + site) * per_site + k,
              (block * global.volume() + global.site(x)) * per_site + k);
      }
    }
  }
}

}  // namespace

int rank() {
  int value = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &value);
  return value;
}

int ranks() {
  int value = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &value);
  return value;
}

LatticeOptions options_for(const Coordinates& extents) {
  LatticeOptions options = requested_options();
  if (error_of([&] { (void)detail::RankGrid(extents, std::vector<int>(ranks()), options.grid); }) !=
      "no error") {
    options.grid.reset();
  }
  return options;
}

Lattice make_lattice(Coordinates at_least) {
  const Coordinates grid = requested_options().grid.value_or(Coordinates{1, 1, 1, ranks()});
  for (int mu = 0; mu < 4; ++mu) {
    while (at_least[mu] % (mu == 0 ? 2 * grid[mu] : grid[mu]) != 0) at_least[mu] += 2;
  }
  return Lattice(at_least, MPI_COMM_WORLD, requested_options());
}

Lattice lattice_with_halos(const Coordinates& extents, int set) {
  LatticeOptions options;
  for (int mu = 0; mu < 4; ++mu) options.force_halo[mu] = (set >> mu) % 2 == 1;
  return Lattice(extents, MPI_COMM_SELF, options);
}

Values local_part(const Lattice& lattice, const Values& global, int blocks) {
  Values local(global.size() / (lattice.volume() / lattice.local_volume()));
  for_each_local(lattice, local.size(), blocks,
                 [&](auto here, auto there) { local[here] = global[there]; });
  return local;
}

Values gather(const Lattice& lattice, const Values& local, int blocks) {
  Values global(local.size() * (lattice.volume() / lattice.local_volume()));
  for_each_local(lattice, local.size(), blocks,
                 [&](auto here, auto there) { global[there] = local[here]; });
  if (global.size() > local.size()) {
    MPI_Allreduce(MPI_IN_PLACE, global.data(), static_cast<int>(2 * global.size()), MPI_DOUBLE,
                  MPI_SUM, MPI_COMM_WORLD);
  }
  return global;
}

GaugeField to_gauge(const Lattice& lattice, const Values& global) {
  GaugeField gauge(lattice);
  gauge.import_sites(local_part(lattice, global));
  return gauge;
}

FermionField to_field(const Lattice& lattice, const Values& global, const FieldShape& shape) {
  FermionField field(lattice, shape);
  field.import_sites(local_part(lattice, global, shape.sources));
  return field;
}

Values gather(const GaugeField& gauge) { return gather(gauge.lattice(), gauge.export_sites()); }

Values gather(const FermionField& field) {
  return gather(field.lattice(), field.export_sites(), field.shape().sources);
}

double difference(const Values& actual, const Values& expected) {
  if (actual.size() != expected.size() || actual.empty()) return HUGE_VAL;
  double worst = 0;
  double largest = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double gap = std::abs(actual[i] - expected[i]);
    if (std::isnan(gap)) return HUGE_VAL;
    worst = std::max(worst, gap);
    largest = std::max(largest, std::abs(expected[i]));
  }
  return largest > 0 ? worst / largest : worst;
}

double rounding(Precision precision) {
  return precision == Precision::float64 ? 1e-13 : precision == Precision::float32 ? 2e-6 : 3e-4;
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace plaqos::test
