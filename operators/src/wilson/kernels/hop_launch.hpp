#pragma once

#include "batch_hop.hpp"

// Which kernel computes a piece of a hop.

namespace plaqos::detail {

/// Calls `action.template operator()<Ending>()`, for the plain ending or for sums.
template <Precision P, int N, class Action>
void with_ending(const WilsonHopCall& call, const Action& action) {
  if constexpr (has_gpu_shapes && wilson_hop_can_sum(P, N)) {
    if (call.sums != nullptr) return action.template operator()<Ending::summing>();
  }
  action.template operator()<Ending::plain>();
}

template <Precision P, int N, int Batch, Neighbours Where>
void launch_wilson_hop(const WilsonDirac& dirac, const WilsonHopCall& call, const Queue& queue,
                       const Piece& piece) {
  // In 16 bits a GPU waits for instructions, not for data, and the warps of a team fetch them
  // together. Otherwise there are as many small teams as the registers allow.
  constexpr int size = P == Precision::fixed16 ? 256 : 128;
  constexpr int teams = P != Precision::float32 ? 2 : Batch > 1 ? 3 : 4;
  const auto run = [&]<Ending End>() {
    const auto kernel = wilson_kernel<P, N, Batch, Where, End>(dirac, call, piece);
    launch_in_teams<size, teams>(queue, "plaqos::wilson_hop", kernel.order.threads(), kernel);
  };
  if constexpr (has_gpu_shapes && P == Precision::fixed16 && N == 8 && Batch == 1) {
    if (call.sums == nullptr && call.fused != Fused::inverse_on_sum &&
        dirac.site_term().eliminates()) {
      return run.template operator()<Ending::eliminating>();
    }
  }
  with_ending<P, N>(call, run);
}

/// Whether a BatchWilsonHop can do this piece, and has sources for most of its warps.
inline bool suits_batch_hop(const WilsonDirac& dirac, const Piece& piece) {
  const SiteTerm& term = dirac.site_term();
  const int warps = piece.ghosts == nullptr ? batch_sources : sources_per_message;
  return 3 * piece.sources > 2 * warps && piece.sources <= warps &&
         reals_of(dirac.links().format()) == 8 && term.flavours == 1 &&
         (!term.clover || term.eliminates());
}

template <Precision P, Neighbours Where>
void launch_batch_hop(const WilsonDirac& dirac, const WilsonHopCall& call, const Queue& queue,
                      const Piece& piece) {
  with_ending<P, 8>(call, [&]<Ending End>() {
    using Kernel = BatchWilsonHop<P, Where, End>;
    const Kernel kernel{wilson_kernel<P, 8, 1, Where, End>(dirac, call, piece, Visits::one)};
    launch_whole_teams<Kernel::threads, 768 / Kernel::threads>(
        queue, "plaqos::wilson_hop", kernel.hop.order.threads() / site_padding, kernel);
  });
}

/// The combinations that are built. Columns go in pairs, which keeps a doublet in one thread.
template <Precision P>
void wilson_hop(const WilsonDirac& dirac, const WilsonHopCall& call) {
  run_in_pieces<P>(call, [&](const Queue& queue, const Piece& piece) {
    if constexpr (has_gpu_shapes && P != Precision::float64) {
      if (suits_batch_hop(dirac, piece)) {
        return (piece.ghosts == nullptr
                    ? launch_batch_hop<P, Neighbours::local>
                    : launch_batch_hop<P, Neighbours::any>)(dirac, call, queue, piece);
      }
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
