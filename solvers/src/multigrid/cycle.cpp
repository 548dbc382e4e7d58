#include "cycle.hpp"

#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/operators/detail/dirac.hpp>

#include "coarsest_polynomial.hpp"

namespace plaqos::detail {
namespace {

/// A mode that is cut into blocks has steps at their edges. So a coarse level overrates the low
/// eigenvalues, and its solution comes out too short. With narrow blocks or a single coarse level,
/// making up for that costs iterations.
double overcorrection(const MultigridOptions& options) {
  return options.coarsenings.size() > 1 && volume_of(options.coarsenings[0].block) >= 256 ? 1.15
                                                                                          : 1;
}

}  // namespace

Cycle::Cycle(std::span<const Level> levels, const MultigridOptions& options, int most_sources)
    : level_(levels[0]),
      below_(levels[1]),
      coarse_form_(options.coarse_form),
      overcorrection_(overcorrection(options)),
      form_(*level_.op, most_sources),
      smoother_(form_, level_.smoother, most_sources, smoother_precision(*level_.op, options)),
      other_source_(level_.op->shape().make_field("cycle source", most_sources, Sites::even)),
      b_(below_.op->shape().make_field("coarse source", most_sources)),
      x_("coarse solution", b_.span, Precision::float32),
      next_(levels.size() > 2 ? std::make_unique<Cycle>(levels.subspan(1), options, most_sources)
                              : nullptr),
      coarse_(next_ ? next_->form_ : coarsest_.emplace(*below_.op, most_sources)) {
  const LevelShape& shape = below_.op->shape();
  const Coarsening& step = options.coarsenings[level_.op->shape().depth];
  if (below_.roots) {
    polynomial_work_ = shape.make_field("coarsest fields", 3 * most_sources, Sites::even);
  } else {
    gmres_.emplace(coarse_, next_.get(), shape, most_sources, step.tolerance, step.max_iterations);
  }
}

void Cycle::apply(const FieldSpan& z, const FieldSpan& c, Dagger /*dagger*/) const {
  const FieldSpan r = other_source_.span.standing_for(c);
  if (coarse_form_ == CoarseForm::plain) level_.op->apply_site_term(Power::term, r, c);
  correct_and_smooth(z, c, r);
}

void Cycle::apply_to_asymmetric(const FieldSpan& z, const FieldSpan& r) const {
  const FieldSpan c = other_source_.span.standing_for(r);
  level_.op->apply_site_term(Power::inverse, c, r);
  correct_and_smooth(z, c, r);
}

// The inverse of the Schur form is one block of the inverse of X⁻¹ M. So the coarse level can solve
// for a source that is zero on the other part, and only half of P is read.
void Cycle::correct_and_smooth(const FieldSpan& z, const FieldSpan& c, const FieldSpan& r) const {
  const FieldSpan b = b_.span.slice(0, c.sources);
  const FieldSpan x = x_.span.slice(0, c.sources);
  level_.transfer->restrict(b, coarse_form_ == CoarseForm::plain ? r : c);
  solve_below(x, b);
  if (overcorrection_ != 1) assign(x, overcorrection_, x);
  level_.transfer->prolong(z, x);
  smoother_.improve(z, c);
}

void Cycle::solve_below(const FieldSpan& x, const FieldSpan& b) const {
  if (gmres_) {
    coarse_.make_right_side(gmres_->right_side(b.sources), b);
    gmres_->solve(x.on(Sites::even));
  } else {
    const auto work = [&](int k) { return polynomial_work_->span.slice(k * b.sources, b.sources); };
    coarse_.make_right_side(work(0), b);
    const auto launch = [&] {
      apply_coarsest_polynomial(as<CoarseOperator>(below_.op.get()), *below_.roots,
                                x.on(Sites::even), work(0), {work(1), work(2)});
    };
    // A hop of larger matrices takes memory for its teams.
    if (b.lattice->geometry.any_halo() || b.site_numbers > 256) {
      launch();
    } else {
      polynomial_replays_[b.sources].run(b.lattice->queue, launch);
    }
  }
  coarse_.make_solution(x, b);
}

}  // namespace plaqos::detail
