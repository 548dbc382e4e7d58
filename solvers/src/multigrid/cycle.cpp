#include "cycle.hpp"

namespace plaqos::detail {

Cycle::Cycle(std::span<const Level> levels, const MultigridOptions& options, int most_sources)
    : level_(levels.front()),
      coarse_form_(options.coarse_form),
      form_(*level_.op, most_sources),
      residual_(level_.op->shape().make_field("smoother residual", most_sources, Sites::even)),
      sum_("smoother sum", residual_.span, Precision::float32),
      b_(levels[1].op->shape().make_field("coarse source", most_sources)),
      x_("coarse solution", b_.span, Precision::float32),
      next_(levels.size() > 2 ? std::make_unique<Cycle>(levels.subspan(1), options, most_sources)
                              : nullptr),
      coarse_(next_ ? next_->form_ : coarsest_.emplace(*levels[1].op, most_sources)),
      gmres_(coarse_, next_.get(), levels[1].op->shape(), most_sources,
             options.coarsenings[level_.op->shape().depth].tolerance,
             options.coarsenings[level_.op->shape().depth].max_iterations) {}

void Cycle::apply(const FieldSpan& z, const FieldSpan& c, Dagger /*dagger*/) const {
  const FieldSpan r = residual_.span.standing_for(c);
  if (coarse_form_ == CoarseForm::plain) level_.op->apply_site_term(Power::term, r, c);
  correct_and_smooth(z, c, r);
}

void Cycle::apply_to_asymmetric(const FieldSpan& z, const FieldSpan& r) const {
  const FieldSpan c = sum_.span.standing_for(r);
  level_.op->apply_site_term(Power::inverse, c, r);
  correct_and_smooth(z, c, r);
}

// The inverse of the Schur form is one block of the inverse of X⁻¹ M. So the coarse level can solve
// for a source that is zero on the other part, and only half of P is read.
void Cycle::correct_and_smooth(const FieldSpan& z, const FieldSpan& c, const FieldSpan& r) const {
  const FieldSpan b = b_.span.slice(0, c.sources);
  const FieldSpan x = x_.span.slice(0, c.sources);
  level_.transfer->restrict(b, coarse_form_ == CoarseForm::plain ? r : c);
  coarse_.make_right_side(gmres_.right_side(c.sources), b);
  gmres_.solve(x.on(Sites::even));
  coarse_.make_solution(x, b);
  level_.transfer->prolong(z, x);
  smooth(form_, level_.smoother, z, c, residual_.span.standing_for(c), sum_.span.standing_for(c));
}

}  // namespace plaqos::detail
