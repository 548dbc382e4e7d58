#pragma once

#include <plaqos/operators/coarse/detail/coarse_operator.hpp>

// The kernels behind the levels' operators.

namespace plaqos::detail {

/// out = a (the sum of `count` matrices from `first`, each times its vector) + b y + c z on one
/// part. Eight matrices a site are hops, and one alone acts on the site itself.
struct CoarseHopCall {
  FieldSpan out;
  FieldSpan in;
  const CoarseMatrices& matrices;
  int first = 0;
  int count = matrices.per_site;
  std::complex<double> a = 1;
  AddedField y{0, out}, z{0, out};
  InChain place = InChain::alone;
};

void coarse_hop(const CoarseLinks& links, const CoarseHopCall& call);

/// The sources of `columns` become the columns from `first_column` on of the matrices of `hop`, or
/// without one of the site terms. Those come first, as each hop is taken off them.
void store_columns(const CoarseLinks& links, std::optional<int> hop, const FieldSpan& columns,
                   int first_column);

/// Stores likewise the backward hop in direction mu, which is gamma_5 Y† gamma_5 for the forward
/// hop Y of the site behind. That direction has no halo.
void mirror_forward_hop(const CoarseLinks& links, int mu);

/// terms = the site terms of `links` plus `shift`, and `inverses` their inverses.
void invert_site_terms(const Buffer& terms, const Buffer& inverses, const CoarseLinks& links,
                       const SiteShift& shift);

/// The inverses times the hops of `links`, in the precision that those ask for.
CoarseMatrices divide_hops(const Buffer& inverses, const CoarseLinks& links);

}  // namespace plaqos::detail
