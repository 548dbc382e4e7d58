#include "wilson/end_links.hpp"

#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/each_link.hpp>

namespace plaqos::detail {
namespace {

struct CutEndLinks {
  Matrices<double> u;

  PLAQOS_INLINE void operator()(const HaloBox& box, int lexicographic, int mu) const {
    const Geometry& geometry = box.geometry;
    const int t = geometry.to_global(geometry.coordinates(lexicographic))[3];
    if (mu == 3 && (t == 0 || t >= geometry.global_extent[3] - 2))
      u.store(mu, box.site(lexicographic), {});
  }
};

}  // namespace

MatrixField without_end_links(const MatrixField& links) {
  require(links.lattice().extents()[3] >= 4, "openQCD's boundary needs at least four time slices");
  MatrixField cut = links.clone();
  for_each_link("plaqos::cut_end_links", cut.lattice(), CutEndLinks{cut});
  return cut;
}

}  // namespace plaqos::detail
