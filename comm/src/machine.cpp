#include <algorithm>
#include <chrono>
#include <plaqos/comm/detail/exchange.hpp>
#include <plaqos/comm/machine.hpp>
#include <plaqos/core/detail/backend.hpp>

#include "ranks.hpp"

namespace plaqos {
namespace detail {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int short_rounds = 41, long_rounds = 9;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// A text that can be sent.
using Name = std::array<char, MPI_MAX_PROCESSOR_NAME>;

Name name_of(const std::string& words) {
  Name name{};
  words.copy(name.data(), name.size() - 1);
  return name;
}

std::string gpu_name(const std::string& uuid) {
  std::string name = "GPU";
  for (std::size_t i = 0; i < uuid.size(); ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) name += '-';
    for (const int shift : {4, 0}) name += "0123456789abcdef"[uuid[i] >> shift & 15];
  }
  return name;
}

/// No two words of a timing are alike, so one that is stale or astray shows.
std::uint64_t word_of(int sender, int round, std::size_t index) {
  const auto origin = static_cast<std::uint64_t>(sender) << 8 | (round + 1);
  return (origin << 32 | index) * 0x9E3779B97F4A7C15;
}

/// Each rank sends `step` places forward and back along its `ring`.
LinkSpeed time_ring(const LatticeState& lattice, const std::vector<int>& ring, std::ptrdiff_t step,
                    double halo_bytes, bool& is_intact) {
  const auto place = std::ranges::find(ring, lattice.comm.rank()) - ring.begin();
  const int ahead = ring[(place + step) % ring.size()];
  const int behind = ring[(place + ring.size() - step) % ring.size()];
  const auto seconds_for = [&](std::size_t bytes, int rounds) {
    const std::array messages{Message{0, bytes, ahead, behind},
                              Message{bytes, bytes, behind, ahead}};
    const Timing timing = time_messages(lattice, messages, rounds);
    is_intact &= timing.is_intact;
    return timing.seconds;
  };
  const std::size_t bytes = static_cast<std::size_t>(std::clamp(halo_bytes, 1e6, 16e6)) / 16 * 8;
  return {seconds_for(64, short_rounds), 2.0 * bytes / seconds_for(bytes, long_rounds)};
}

Timing time_sum(const LatticeState& lattice) {
  const double ranks = lattice.comm.size(), rank = lattice.comm.rank();
  std::vector<double> seconds;
  bool is_intact = true;
  for (int round = 1; round <= short_rounds; ++round) {
    std::array<double, 5> terms{};
    terms.fill(round * (rank + 1));
    start_together(lattice);
    const auto start = Clock::now();
    lattice.comm.combine(Combine::sum, terms);
    seconds.push_back(seconds_since(start));
    for (const double sum : terms) is_intact &= sum == round * ranks * (ranks + 1) / 2;
  }
  return slowest_median(lattice, seconds, is_intact);
}

}  // namespace

void start_together(const LatticeState& lattice) {
  lattice.queue.wait("plaqos: start a timing");
  MPI_Barrier(lattice.comm.handle());
}

Timing slowest_median(const LatticeState& lattice, std::vector<double> seconds, bool is_intact) {
  std::ranges::sort(seconds);
  std::array worst{seconds[seconds.size() / 2], is_intact ? 0.0 : 1.0};
  lattice.comm.combine(Combine::max, worst);
  return {worst[0], worst[1] == 0};
}

Timing time_messages(const LatticeState& lattice, std::span<const Message> messages, int rounds) {
  const std::size_t bytes = messages.back().offset + messages.back().bytes;
  std::vector<std::uint64_t> words(bytes / 8);
  std::vector<double> seconds;
  bool is_intact = true;
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < words.size(); ++i)
      words[i] = word_of(lattice.comm.rank(), round, i);
    Clock::time_point start;
    const Buffer incoming = exchange(lattice, messages, [&](const Queue& queue, std::byte* sent) {
      copy_bytes(queue, sent, Memory::device, words.data(), Memory::host, bytes);
      queue.wait("plaqos: fill the messages of a timing");
      start_together(lattice);
      start = Clock::now();
    });
    lattice.queue.wait("plaqos: end a timing");
    seconds.push_back(seconds_since(start));

    // A rank that turned to its words now could keep another waiting for the end of a message.
    start_together(lattice);
    copy_bytes(lattice.queue, words.data(), Memory::host, incoming.data(), Memory::device, bytes);
    lattice.queue.wait("plaqos: read the messages of a timing");
    for (const Message& message : messages) {
      for (std::size_t i = message.offset / 8; i < (message.offset + message.bytes) / 8; ++i) {
        is_intact &= words[i] == word_of(message.from, round, i);
      }
    }
  }
  return slowest_median(lattice, seconds, is_intact);
}

}  // namespace detail

using namespace detail;

bool runs_on_gpu() { return has_device_memory(); }

std::vector<RankPlace> rank_places(const Lattice& lattice) {
  const Communicator& comm = lattice.state().comm;
  std::string gpu;
  comm.agree([&] { gpu = runs_on_gpu() ? gpu_name(free_memory(lattice.queue()).pool) : ""; });
  struct Sent {
    Name host, device, gpu;
    Coordinates origin;
  };
  Sent own{{}, name_of(backend_name()), name_of(gpu), lattice.origin()};
  int length = 0;
  MPI_Get_processor_name(own.host.data(), &length);
  std::vector<RankPlace> places;
  for (const Sent& sent : from_each_rank(comm, own)) {
    places.push_back({sent.host.data(), sent.device.data(), sent.gpu.data(), sent.origin});
  }
  return places;
}

NetworkTimes time_network(const Lattice& lattice, double halo_bytes) {
  const LatticeState& state = lattice.state();
  state.comm.require_shared("the size of a halo", {halo_bytes});
  const std::vector<int> hosts = state.comm.nodes();
  std::map<int, std::vector<int>> nodes;
  for (int rank = 0; rank < state.comm.size(); ++rank) nodes[hosts[rank]].push_back(rank);
  std::ptrdiff_t largest_node = 0;
  for (const auto& [host, ranks] : nodes) largest_node = std::max(largest_node, std::ssize(ranks));

  const Timing sum = time_sum(state);
  NetworkTimes times{.sum_seconds = sum.seconds, .is_intact = sum.is_intact};
  if (largest_node > 1) {
    times.inside_node =
        time_ring(state, nodes[hosts[state.comm.rank()]], 1, halo_bytes, times.is_intact);
  }
  if (nodes.size() > 1) {
    times.between_nodes =
        time_ring(state, ranks_by_node(hosts), largest_node, halo_bytes, times.is_intact);
  }
  return times;
}

}  // namespace plaqos
