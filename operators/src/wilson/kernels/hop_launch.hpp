#pragma once

#include "batch_hop.hpp"

// Which kernel computes a piece of a hop.

namespace plaqos::detail {

/// Calls `action.template operator()<Summing>()`.
template <Precision P, int N, class Action>
void with_summing(const WilsonHopCall& call, const Action& action) {
  if constexpr (has_gpu_shapes && wilson_hop_can_sum(P, N)) {
    if (call.sums != nullptr) return action.template operator()<Summing::yes>();
  }
  action.template operator()<Summing::no>();
}

template <Precision P, int N, int Batch, Neighbours Where>
void launch_wilson_hop(const WilsonDirac& dirac, const WilsonHopCall& call, const Queue& queue,
                       const Piece& piece) {
  // In 16 bits a GPU waits for instructions, not for data, and the warps of a team fetch them
  // together. Otherwise there are as many small teams as the registers allow.
  constexpr int size = P == Precision::fixed16 ? 256 : 128;
  constexpr int teams = P != Precision::float32 ? 2 : Batch > 1 ? 3 : 4;
  with_summing<P, N>(call, [&]<Summing Sum>() {
    const auto kernel = wilson_kernel<P, N, Batch, Where, Sum>(dirac, call, piece);
    launch_in_teams<size, teams>(queue, "plaqos::wilson_hop", kernel.order.threads(), kernel);
  });
}

/// Whether a BatchWilsonHop can do this piece, and has sources for most of its warps.
inline bool suits_batch_hop(const WilsonDirac& dirac, const Piece& piece) {
  const SiteTerm& term = dirac.site_term();
  return piece.sources > 8 && piece.sources <= batch_sources && piece.runs == nullptr &&
         piece.ghosts == nullptr && reals_of(dirac.links().format()) == 8 && term.flavours == 1 &&
         (!term.clover || term.eliminates());
}

template <Precision P>
void launch_batch_hop(const WilsonDirac& dirac, const WilsonHopCall& call, const Queue& queue,
                      const Piece& piece) {
  with_summing<P, 8>(call, [&]<Summing Sum>() {
    using Kernel = BatchWilsonHop<P, Sum>;
    Kernel kernel{wilson_kernel<P, 8, 1, Neighbours::local, Sum>(dirac, call, piece)};
    kernel.hop.order = {kernel.hop.geometry, piece, 1};  // it walks the sites once for all sources
    launch_whole_teams<Kernel::threads, 2>(queue, "plaqos::wilson_hop",
                                           kernel.hop.order.threads() / site_padding, kernel);
  });
}

/// The combinations that are built. Columns go in pairs, which keeps a doublet in one thread.
template <Precision P>
void wilson_hop(const WilsonDirac& dirac, const WilsonHopCall& call) {
  run_in_pieces<P>(call, [&](const Queue& queue, const Piece& piece) {
    if constexpr (has_gpu_shapes && P != Precision::float64) {
      if (suits_batch_hop(dirac, piece)) return launch_batch_hop<P>(dirac, call, queue, piece);
    }
    const auto compute = [&]<int N, int Batch>() {
      if (piece.ghosts != nullptr || (Batch == 1 && shares_outer_code<P>(piece))) {
        return launch_wilson_hop<P, N, Batch, Neighbours::any>(dirac, call, queue, piece);
      }
      launch_wilson_hop<P, N, Batch, Neighbours::local>(dirac, call, queue, piece);
    };
    with_link_reals(dirac.links(), [&]<int N>() {
      if (columns_of(sources_of(call.in, piece)) == 1) return compute.template operator()<N, 1>();
      compute.template operator()<N, 2>();
    });
  });
}

}  // namespace plaqos::detail
