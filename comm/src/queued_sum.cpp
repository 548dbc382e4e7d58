#include <plaqos/comm/detail/queued_sum.hpp>
#include <plaqos/core/detail/backend.hpp>

namespace plaqos::detail {
namespace {

/// A workspace of the lattice.
struct ValuesWritten : Marker {
  explicit ValuesWritten(const LatticeState& lattice) : Marker(lattice.queue) {}
};

}  // namespace

void combine_queued(const LatticeState& lattice, Combine how, std::span<double> values,
                    const std::function<void()>& meanwhile) {
  if (!meanwhile) {
    lattice.queue.wait("plaqos: read sums");
    return lattice.comm.combine(how, values);
  }
  const Marker& written = lattice.workspace<ValuesWritten>();
  written.set(lattice.queue);
  MPI_Request request = MPI_REQUEST_NULL;
  const auto start = [&] {
    written.wait();
    request = lattice.comm.start_combining(how, values);
  };
  overlap(start, meanwhile);
  Communicator::finish(request);
}

}  // namespace plaqos::detail
