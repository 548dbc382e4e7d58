#include "level_schur_form.hpp"

#include <plaqos/fields/detail/blas.hpp>

namespace plaqos::detail {

LevelSchurForm::LevelSchurForm(const LevelOperator& op, int most_sources) : op_(op) {
  LevelSchurForm::reserve(
      {op.shape().layout(most_sources, Sites::even), op.shape().lattice, nullptr, 0});
}

void LevelSchurForm::reserve(const FieldSpan& model) const { op_.reserve(hopped_.like(model)); }

void LevelSchurForm::apply_k(const FieldSpan& out, double a, const FieldSpan& in, double b,
                             const FieldSpan& y) const {
  const FieldSpan hopped = hopped_.like(in.with(op_.shape().other(in.sites)));
  if (op_.shape().parts == 2) {
    op_.hop(hopped, 1, in, 0, hopped);
    op_.hop(out, a, hopped, b, y);
  } else {
    op_.hop(hopped, -a, in, 0, hopped);
    assign(out, 1, hopped, b, y);
  }
}

void LevelSchurForm::make_right_side(const FieldSpan& c, const FieldSpan& b) const {
  op_.apply_site_term(Power::inverse, b, b);
  if (b.sites == Sites::all) return op_.hop(c, -1, b.on(Sites::odd), 1, b.on(Sites::even));
  assign(c, b);
}

void LevelSchurForm::make_solution(const FieldSpan& x, const FieldSpan& b) const {
  if (b.sites == Sites::all) op_.hop(x.on(Sites::odd), -1, x.on(Sites::even), 1, b.on(Sites::odd));
}

}  // namespace plaqos::detail
