#include "cycle.hpp"

namespace plaqos::detail {

/// What only a level with another below it needs.
struct Cycle::Below {
  Below(std::span<const Level> levels, const MultigridOptions& options, int sources,
        const Transfer& transfer, const Coarsening& step)
      : residual(transfer.fine(), "smoother residual", sources, Cover::one_part),
        sum(transfer.fine(), "smoother sum", sources, Cover::one_part),
        b(transfer.coarse(), "coarse source", sources, Cover::all_parts),
        x(transfer.coarse(), "coarse solution", sources, Cover::all_parts),
        cycle(levels, options, sources),
        gmres(cycle, transfer.coarse(), sources, step.tolerance, step.max_iterations) {}

  LevelField residual, sum;
  LevelField b, x;
  Cycle cycle;
  CoarseGmres gmres;
};

Cycle::Cycle(std::span<const Level> levels, const MultigridOptions& options, int most_sources)
    : level_(levels.front()), coarse_form_(options.coarse_form), form_(*level_.op, most_sources) {
  if (levels.size() == 1) return;
  below_ = std::make_unique<Below>(levels.subspan(1), options, most_sources, *level_.transfer,
                                   options.coarsenings[level_.op->shape().depth]);
}

Cycle::~Cycle() = default;

void Cycle::apply_shifted(const LevelSpan& out, const LevelSpan& in, double b) {
  form_.apply_k(out, -1, in, b, in);
}

void Cycle::precondition(const LevelSpan& z, const LevelSpan& c) {
  const LevelSpan r = below_->residual.view(c.sources, c.first_part);
  if (coarse_form_ == CoarseForm::plain) level_.op->apply_site_term(Power::term, r, c);
  correct_and_smooth(z, c, r);
}

void Cycle::precondition_asymmetric(const LevelSpan& z, const LevelSpan& r) {
  const LevelSpan c = below_->sum.view(r.sources, r.first_part);
  level_.op->apply_site_term(Power::inverse, c, r);
  correct_and_smooth(z, c, r);
}

// The inverse of the Schur form is one block of the inverse of X⁻¹ M. So the coarse level can solve
// for a source that is zero on the other part, and only half of P is read.
void Cycle::correct_and_smooth(const LevelSpan& z, const LevelSpan& c, const LevelSpan& r) {
  const int sources = c.sources;
  const LevelSpan b = below_->b.view(sources);
  const LevelSpan x = below_->x.view(sources);
  level_.transfer->restrict(b, coarse_form_ == CoarseForm::plain ? r : c);

  const LevelSchurForm& coarse = below_->cycle.schur_form();
  coarse.make_right_side(below_->gmres.right_side(sources), b);
  below_->gmres.solve(x.on(0));
  coarse.make_solution(x, b);

  level_.transfer->prolong(z, x);
  smooth(form_, level_.smoother, z, c, below_->residual.view(sources, c.first_part),
         below_->sum.view(sources, c.first_part));
}

}  // namespace plaqos::detail
