#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/require.hpp>

#include "transport.hpp"

namespace plaqos {
namespace detail {
namespace {

Transport choose_transport(const Communicator& comm, Transport wanted) {
  comm.require_shared("the transport", {wanted});
  if (wanted != Transport::automatic) return wanted;
  double must_stage = comm.size() > 1 && has_device_memory() && !mpi_reads_gpu_memory() ? 1 : 0;
  comm.combine(Combine::max, {&must_stage, 1});
  return must_stage > 0 ? Transport::staged : Transport::direct;
}

}  // namespace

LatticeState::LatticeState(const Coordinates& extents, MPI_Comm communicator,
                           const LatticeOptions& options)
    : comm(communicator),
      callers_comm(communicator),
      queue(comm.guard([&] { return options.queue ? *options.queue : Queue(); })),
      transport(choose_transport(comm, options.transport)) {
  comm.require_shared("the lattice extents", extents);
  comm.require_shared("the rank grid", options.grid.value_or(Coordinates{}));
  comm.require_shared("the forced halos", options.force_halo);
  check_extents(extents);
  grid = RankGrid(extents, comm.nodes(), options.grid);

  const Coordinates position = grid.position(comm.rank());
  Coordinates local{}, origin{}, with_halo{};
  std::array<bool, 4> has_halo{};
  for (int mu = 0; mu < 4; ++mu) {
    local[mu] = extents[mu] / grid.shape()[mu];
    origin[mu] = position[mu] * local[mu];
    has_halo[mu] = grid.shape()[mu] > 1 || options.force_halo[mu];
    with_halo[mu] = local[mu] + (has_halo[mu] ? 2 : 0);
  }
  require(volume_of(with_halo) <= most_sites_per_rank, "lattice ", comma_list(extents), " puts ",
          volume_of(with_halo), " sites on a rank, halo included; the limit is ",
          most_sites_per_rank, ": use more ranks");
  geometry = Geometry(extents, local, origin, has_halo);
}

int LatticeState::neighbour(int mu, int steps) const {
  Coordinates along{};
  along[mu] = steps;
  return neighbour(along);
}

int LatticeState::neighbour(const Coordinates& steps) const {
  Coordinates position{};
  for (int mu = 0; mu < 4; ++mu)
    position[mu] = geometry.origin[mu] / geometry.extent[mu] + steps[mu];
  return grid.rank_at(position);
}

Buffer LatticeState::allocate(const std::string& label, std::size_t bytes, Memory memory) const {
  Buffer buffer;
  comm.agree([&] { buffer = Buffer(queue, label, bytes, memory); });
  return buffer;
}

bool LatticeState::matches(const LatticeState& other) const {
  return this == &other || (geometry.global_extent == other.geometry.global_extent &&
                            grid == other.grid && geometry.has_halo == other.geometry.has_halo &&
                            queue == other.queue && comm.has_same_ranks(other.comm));
}

void require_same_lattice(const LatticeState& a, const LatticeState& b, const char* what) {
  if (a.matches(b)) return;
  const Coordinates& first = a.geometry.global_extent;
  const Coordinates& second = b.geometry.global_extent;
  fail(what, " are on different lattices: ",
       first == second ? "their ranks, halos or queues differ"
                       : comma_list(first) + " and " + comma_list(second));
}

}  // namespace detail

Lattice::Lattice(const Coordinates& extents, MPI_Comm comm, const LatticeOptions& options)
    : state_(std::make_shared<const detail::LatticeState>(extents, comm, options)) {}

const Coordinates& Lattice::extents() const { return state_->geometry.global_extent; }
const Coordinates& Lattice::grid() const { return state_->grid.shape(); }
const Coordinates& Lattice::local_extents() const { return state_->geometry.extent; }
const Coordinates& Lattice::origin() const { return state_->geometry.origin; }
std::int64_t Lattice::volume() const { return detail::volume_of(extents()); }
std::int64_t Lattice::local_volume() const { return state_->geometry.volume; }
int Lattice::rank() const { return state_->comm.rank(); }
const Queue& Lattice::queue() const { return state_->queue; }
MPI_Comm Lattice::communicator() const { return state_->callers_comm.handle(); }

std::optional<Transport> Lattice::transport() const {
  const bool stages_its_own = state_->transport == Transport::staged && state_->geometry.any_halo();
  return state_->comm.size() > 1 || stages_its_own ? std::optional(state_->transport)
                                                   : std::nullopt;
}

void Lattice::sum(std::span<double> values) const {
  state_->comm.combine(detail::Combine::sum, values);
}

double Lattice::sum(double value) const {
  sum(std::span(&value, 1));
  return value;
}

std::complex<double> Lattice::sum(std::complex<double> value) const {
  sum(std::span(reinterpret_cast<double*>(&value), 2));
  return value;
}

bool Lattice::operator==(const Lattice& other) const { return state_->matches(*other.state_); }

}  // namespace plaqos
