#pragma once

#include <plaqos/operators/coarse/detail/coarse_operator.hpp>

// The kernels behind the levels' operators.

namespace plaqos::detail {

/// out = x, with the sign changed on every other slice across `mu`. Both are Wilson fields.
void alternate_slices(const FieldSpan& out, const FieldSpan& x, int mu);

/// One hop's share of -H v / 2, from `hopped` = H v and `alternated` = H `alternate_slices`(v).
void extract_wilson_hop(const FieldSpan& out, const FieldSpan& hopped, const FieldSpan& alternated,
                        int hop);

/// out = a S (the sum of `hops` hops of `in`) + b y on one part. Without hops S acts on `in`.
struct CoarseHopCall {
  FieldSpan out;
  FieldSpan in;
  int first_hop = 0;
  int hops = 0;
  const Buffer* site_matrices = nullptr;  ///< S; 1 if null
  double a = 1;
  double b = 0;
  FieldSpan y = out;
};

void coarse_hop(const CoarseLinks& links, const CoarseHopCall& call);

/// The sources of `columns` become the columns from `first_column` on of the matrices of `hop`, or
/// without one of the site terms. Those come first, as each hop is taken off them.
void store_columns(const CoarseLinks& links, std::optional<int> hop, const FieldSpan& columns,
                   int first_column);

void round_to_16_bits(CoarseLinks& links);

/// terms = the site terms of `links` plus `shift`, and `inverses` their inverses.
void invert_site_terms(const Buffer& terms, const Buffer& inverses, const CoarseLinks& links,
                       const SiteShift& shift);

}  // namespace plaqos::detail
