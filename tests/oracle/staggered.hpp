#pragma once

#include "oracle/plain.hpp"

namespace plaqos::oracle {

struct SmearingWeights {
  double c1, c3, c5, c7, lepage;
};

struct StaggeredLinks {
  Values fat;
  Values naik;  ///< empty for the one-link operator
};

/// The weighted sum over paths, each multiplied out on its own.
Values fat_links(const Box& box, const Values& links, const SmearingWeights& weights);
Values naik_links(const Box& box, const Values& links, double weight);
StaggeredLinks hisq_links(const Box& box, const Values& links, double naik_epsilon);

/// D v, for any number of sources.
Values staggered_hop(const Box& box, const StaggeredLinks& links, const Phases& boundary,
                     const Values& v);

}  // namespace plaqos::oracle
