#include <plaqos/comm/detail/queued_sum.hpp>
#include <plaqos/core/detail/backend.hpp>
#include <utility>

namespace plaqos::detail {
namespace {

/// A workspace of the lattice.
class QueuedSum {
 public:
  explicit QueuedSum(const LatticeState& lattice) : lattice_(lattice), written_(lattice.queue) {}

  void run(Combine how, std::span<double> values, const std::function<void()>& meanwhile) {
    written_.set(lattice_.queue);
    how_ = how;
    waiting_ = values;
    try {
      overlap([this] { start(); }, meanwhile);
    } catch (...) {
      waiting_ = {};
      throw;
    }
    Communicator::finish(request_);
  }

  void start() {
    if (waiting_.empty()) return;
    written_.wait();
    request_ = lattice_.comm.start_combining(how_, std::exchange(waiting_, {}));
  }

 private:
  const LatticeState& lattice_;
  Marker written_;
  Combine how_ = Combine::sum;
  std::span<double> waiting_;
  MPI_Request request_ = MPI_REQUEST_NULL;
};

}  // namespace

void combine_queued(const LatticeState& lattice, Combine how, std::span<double> values,
                    const std::function<void()>& meanwhile) {
  if (!meanwhile) {
    lattice.queue.wait("plaqos: read sums");
    return lattice.comm.combine(how, values);
  }
  lattice.workspace<QueuedSum>().run(how, values, meanwhile);
}

void start_queued_sum(const LatticeState& lattice) { lattice.workspace<QueuedSum>().start(); }

}  // namespace plaqos::detail
