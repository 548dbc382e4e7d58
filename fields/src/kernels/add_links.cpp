#include <plaqos/fields/detail/matrix_field.hpp>
#include <plaqos/fields/field.hpp>
#include <plaqos/fields/site_loops.hpp>

namespace plaqos::detail {
namespace {

struct AddLink {
  Matrices<double> out, a, b;
  double weight;

  PLAQOS_INLINE void operator()(const Site& x, int mu) const {
    out.store(x, mu, a(x, mu) + weight * b(x, mu));
  }
};

}  // namespace

void add_links(const MatrixField& out, const MatrixField& a, double weight, const MatrixField& b) {
  for_each_link(out.lattice(), "plaqos::add_links", AddLink{out, a, b, weight});
}

}  // namespace plaqos::detail
