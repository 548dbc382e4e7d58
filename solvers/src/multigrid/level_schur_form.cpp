#include "level_schur_form.hpp"

namespace plaqos::detail {

LevelSchurForm::LevelSchurForm(const LevelOperator& op, int most_sources)
    : op_(op), hopped_(op.shape(), "multigrid scratch", most_sources, Cover::one_part) {
  op.reserve(hopped_.span);
}

void LevelSchurForm::apply_k(const LevelSpan& out, double a, const LevelSpan& in, double b,
                             const LevelSpan& y) const {
  const LevelSpan hopped = hopped_.view(in.sources, in.shape.other(in.first_part));
  if (in.shape.parts == 2) {
    op_.hop(hopped, 1, in, 0, hopped);
    op_.hop(out, a, hopped, b, y);
  } else {
    op_.hop(hopped, -a, in, 0, hopped);
    assign(out, 1, hopped, b, y);
  }
}

void LevelSchurForm::make_right_side(const LevelSpan& c, const LevelSpan& b) const {
  op_.apply_site_term(Power::inverse, b, b);
  if (b.parts == 2) return op_.hop(c, -1, b.on(1), 1, b.on(0));
  assign(c, 1, b, 0, b);
}

void LevelSchurForm::make_solution(const LevelSpan& x, const LevelSpan& b) const {
  if (b.parts == 2) op_.hop(x.on(1), -1, x.on(0), 1, b.on(1));
}

}  // namespace plaqos::detail
