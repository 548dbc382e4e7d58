#include "wilson/end_links.hpp"

#include <plaqos/fields/field.hpp>
#include <plaqos/fields/site_loops.hpp>

namespace plaqos::detail {
namespace {

struct CutEndLinks {
  Matrices<double> u;
  int slices;

  PLAQOS_INLINE void operator()(const Site& x) const {
    if (x.coordinate(3) == 0 || x.coordinate(3) >= slices - 2) u.store(x, 3, {});
  }
};

}  // namespace

MatrixField without_end_links(const MatrixField& links) {
  const int slices = links.lattice().extents()[3];
  require(slices >= 4, "openQCD's boundary needs at least four time slices");
  MatrixField cut = links.clone();
  for_each_site<1, Versions::one>(cut.lattice(), "plaqos::cut_end_links", CutEndLinks{cut, slices});
  return cut;
}

}  // namespace plaqos::detail
