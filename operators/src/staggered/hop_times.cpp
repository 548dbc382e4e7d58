#include <chrono>
#include <plaqos/comm/detail/face_halo.hpp>
#include <plaqos/comm/machine.hpp>
#include <plaqos/core/detail/backend.hpp>
#include <plaqos/core/detail/precision.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/operators/staggered/detail/staggered_dirac.hpp>
#include <plaqos/operators/staggered/hop_times.hpp>

namespace plaqos {
namespace detail {
namespace {

constexpr int rounds = 7, most_calls = 200, long_link_reach = 3;
constexpr double round_seconds = 0.02;

/// Times `step(even, odd)`, on the ranks of `all` together. Every round starts from one field on
/// `lattice`, and is intact if it ends with the same bits as the others.
template <class Step>
Timing time_steps(const LatticeState& all, const Lattice& lattice, const Step& step) {
  const FermionField start = random_field(lattice, 1, {.precision = tuning().storage});
  const FermionField field(lattice, start.shape());
  const auto time_rounds = [&](int count, int calls) {
    std::vector<double> seconds, norms;
    for (int round = 0; round < count; ++round) {
      assign(field.span(), start.span());
      start_together(all);
      const auto begin = std::chrono::steady_clock::now();
      for (int i = 0; i < calls; ++i)
        step(field.span().on(Sites::even), field.span().on(Sites::odd));
      lattice.queue().wait("plaqos: end a timing");
      const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - begin;
      seconds.push_back(elapsed.count() / calls);
      norms.push_back(norm2(field.span())[0]);
    }
    return slowest_median(all, seconds, std::ranges::count(norms, norms[0]) == count);
  };
  const Timing trial = time_rounds(3, 1);
  const double calls = std::clamp(round_seconds / trial.seconds, 1.0, 1.0 * most_calls);
  const Timing timing = time_rounds(rounds, static_cast<int>(calls));
  return {timing.seconds, trial.is_intact && timing.is_intact};
}

/// D is anti-Hermitian, so these steps are a leapfrog: they neither grow nor forget a fault.
Timing time_hops(const LatticeState& all, const ImprovedStaggered& op) {
  const auto& dirac = as<StaggeredDirac>(op.implementation());
  const Timing pair =
      time_steps(all, op.lattice(), [&](const FieldSpan& even, const FieldSpan& odd) {
        dirac.hop(odd, 0.1, even, 1, odd);
        dirac.hop(even, 0.1, odd, 1, even);
      });
  return {pair.seconds / 2, pair.is_intact};
}

double time_algebra(const LatticeState& all, const Lattice& lattice) {
  const FermionField other = random_field(lattice, 2, {.precision = tuning().storage});
  const FieldSpan x = other.span().on(Sites::even), ap = other.span().on(Sites::odd);
  const auto step = [&](const FieldSpan& r, const FieldSpan& p) {
    dot(p, ap);
    assign(x.with(p.sites), 1, x.with(p.sites), 0.1, p);
    assign(r, 1, r, -0.1, ap.with(r.sites));
    assign(p, 1, r.with(p.sites), 0.5, p);
  };
  return time_steps(all, lattice, step).seconds;
}

/// This rank's box as a lattice of its own, with odd extents rounded up.
Lattice own_box(const Lattice& lattice, const std::array<bool, 4>& halos) {
  Coordinates extents = lattice.local_extents();
  for (int& extent : extents) extent += extent % 2;
  return Lattice(extents, MPI_COMM_SELF, {.force_halo = halos, .queue = lattice.queue()});
}

double time_kernels(const ImprovedStaggered& like, const Lattice& box) {
  const LatticeState& all = like.lattice().state();
  std::optional<ImprovedStaggered> dirac;
  all.comm.agree([&] {
    const GaugeField links = random_gauge(box, 1, 0.3);
    dirac.emplace(ImprovedLinks{links, links}, StaggeredOptions{.link_format = like.link_format()});
  });
  return time_hops(all, *dirac).seconds;
}

}  // namespace
}  // namespace detail

using namespace detail;

HopTimes time_hop(const ImprovedStaggered& dirac) {
  const Lattice& lattice = dirac.lattice();
  const LatticeState& all = lattice.state();
  return all.comm.guard([&] {
    const Lattice box = own_box(lattice, {});
    const double share = 1.0 * lattice.local_volume() / box.volume();
    const Timing whole = time_hops(all, dirac);
    HopTimes times{.precision = tuning().storage,
                   .whole = whole.seconds,
                   .plain = share * time_kernels(dirac, box),
                   .algebra = share * time_algebra(all, box),
                   .is_intact = whole.is_intact};
    times.kernels = times.plain;
    if (!all.geometry.any_halo()) return times;
    times.kernels = share * time_kernels(dirac, own_box(lattice, all.geometry.has_halo));
    std::vector<Message> messages = all.workspace<GhostZone>(long_link_reach).messages();
    for (Message& message : messages) {
      message.offset *= vector_bytes(times.precision);
      message.bytes *= vector_bytes(times.precision);
      times.halo_bytes += static_cast<double>(message.bytes);
    }
    const Timing alone = time_messages(all, messages, rounds);
    times.messages = alone.seconds;
    times.is_intact &= alone.is_intact;
    return times;
  });
}

}  // namespace plaqos
