#include "hierarchy.hpp"

#include <cmath>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/solvers/detail/multigrid_plan.hpp>

#include "coarsest_polynomial.hpp"
#include "cycle.hpp"
#include "test_vectors.hpp"

namespace plaqos::detail {
namespace {

/// Of the smoother on the test vectors.
constexpr int steps_from_noise = 32, steps_to_refresh = 10;

/// An estimate of the mean real part of the diagonal of X⁻¹.
double mean_inverse(const LevelOperator& op) {
  const FieldStorage fields = op.shape().make_field("site term probe", 2);
  const FieldSpan probe = fields.span.slice(0, 1);
  const FieldSpan image = fields.span.slice(1, 1);
  set_random(op.shape(), probe, -1);
  op.apply_site_term(Power::inverse, image, probe);
  return dot(probe, image)[0].real() / norm2(probe)[0];
}

/// The cycle, for either Schur form of the Wilson operator and in single or double precision.
class FinestCycle final : public LinearOperator {
 public:
  FinestCycle(const Hierarchy& hierarchy, const FieldSpan& model)
      : form_(hierarchy.dirac().options().schur_form),
        cycle_(hierarchy.levels(), hierarchy.options(), model.sources) {
    if (model.precision == Precision::float32) return;
    rounded_.emplace(FieldStorage("cycle source", model, Precision::float32),
                     FieldStorage("cycle result", model, Precision::float32));
  }

  void apply(const FieldSpan& out, const FieldSpan& in, Dagger /*dagger*/) const override {
    if (!rounded_) return run(out, in);
    const FieldSpan source = rounded_->first.span.standing_for(in);
    const FieldSpan result = rounded_->second.span.standing_for(in);
    assign(source, in);
    run(result, source);
    assign(out, result);
  }

 private:
  void run(const FieldSpan& z, const FieldSpan& r) const {
    if (form_ == SchurForm::symmetric) return cycle_.apply(z, r, Dagger::no);
    cycle_.apply_to_asymmetric(z, r);
  }

  SchurForm form_;
  Cycle cycle_;
  std::optional<std::pair<FieldStorage, FieldStorage>> rounded_;
};

}  // namespace

Hierarchy::Hierarchy(std::shared_ptr<const WilsonDirac> dirac, const MultigridOptions& options,
                     const Fill& fill, MadeOn made_on)
    : dirac_(std::move(dirac)),
      options_(plan_multigrid(dirac_->lattice().state(), options)),
      links_options_(dirac_->options()),
      levels_(options_.levels) {
  set_operator(0, std::make_shared<WilsonLevel>(*dirac_));
  TestVectors vectors(levels_[0].op->shape(), options_.coarsenings[0].test_vectors);
  if (!fill) {
    adapt(0, vectors);
    return;
  }
  fill(vectors.span());
  if (made_on == MadeOn::nearby_links) vectors.relax(levels_[0], options_, steps_to_refresh);
  descend(0, vectors);
}

Hierarchy::Hierarchy(std::shared_ptr<const WilsonDirac> dirac, const Hierarchy& other)
    : dirac_(std::move(dirac)),
      options_(other.options_),
      links_options_(options_.coarse_form == CoarseForm::plain ? other.links_options_
                                                               : dirac_->options()),
      levels_(other.levels_),
      restricted_(other.restricted_) {
  set_operator(0, std::make_shared<WilsonLevel>(*dirac_));
  for (int depth = 0; depth + 1 < options_.levels; ++depth) {
    if (options_.coarse_form == CoarseForm::preconditioned) build_coarse_links(depth);
    attach_coarse_operator(depth);
  }
}

std::unique_ptr<LinearOperator> Hierarchy::make_inverse(const FieldSpan& model) const {
  return std::make_unique<FinestCycle>(*this, model);
}

void Hierarchy::set_operator(int depth, std::shared_ptr<const LevelOperator> op) {
  Level& level = levels_[depth];
  level.op = std::move(op);
  const double inverse = mean_inverse(*level.op);
  require(std::isfinite(inverse), "multigrid level ", depth, " has a singular site term");
  if (depth + 1 == options_.levels) {
    const Coarsening& step = options_.coarsenings.back();
    level.roots.reset();
    if (depth > 1)
      level.roots = fit_coarsest_polynomial(as<CoarseOperator>(level.op.get()), step.tolerance,
                                            step.max_iterations);
    return;
  }

  level.smoother = fit_smoother(*level.op, options_.coarsenings[depth].smoothing_steps);
  const bool divides = options_.coarse_form == CoarseForm::preconditioned;
  levels_[depth + 1].mass_scale = level.mass_scale * (divides ? inverse : 1);
}

void Hierarchy::build_coarse_links(int depth) {
  Level& level = levels_[depth];
  levels_[depth + 1].op.reset();  // frees the old links before the new ones take memory
  level.coarse_links.reset();
  level.coarse_links = std::make_shared<CoarseLinks>(
      *level.op, *level.transfer, options_.coarse_form, *options_.link_precision);
}

// P† P = 1 and P commutes with gamma_5, so in the plain form a mass passes through unchanged.
void Hierarchy::attach_coarse_operator(int depth) {
  const WilsonOptions& now = dirac_->options();
  SiteShift shift{0.5 / now.kappa - 0.5 / links_options_.kappa, now.mu - links_options_.mu};
  if (depth + 2 == options_.levels) {
    shift.mu += (*options_.coarsest_mu_factor - 1) * now.mu * levels_[depth + 1].mass_scale;
  }
  set_operator(depth + 1, std::make_shared<CoarseOperator>(levels_[depth].coarse_links, shift));
}

void Hierarchy::adapt(int depth, TestVectors& vectors) {
  vectors.relax(levels_[depth], options_, steps_from_noise);
  // A coarse level starts from the improved vectors of the one above, and so needs one round.
  const int rounds =
      depth == 0 ? *options_.setup_iterations : std::min(*options_.setup_iterations, 1);
  for (int round = 0; round <= rounds; ++round) {
    if (round > 0) vectors.improve(levels().subspan(depth), options_);
    descend(depth, vectors);
  }
}

void Hierarchy::descend(int depth, const TestVectors& vectors) {
  Level& level = levels_[depth];
  const Coarsening& step = options_.coarsenings[depth];
  if (!level.transfer) {
    level.transfer = std::make_shared<Transfer>(level.op->shape(), step.block, step.test_vectors,
                                                smoother_precision(*level.op, options_));
  }
  level.transfer->set_test_vectors(vectors.span());
  build_coarse_links(depth);
  attach_coarse_operator(depth);
  const LevelShape& below = level.transfer->coarse();
  const FieldStorage restricted = below.make_field("restricted test vectors", step.test_vectors);
  for_each_batch(step.test_vectors, [&](int first, int count) {
    level.transfer->restrict(restricted.span.slice(first, count),
                             vectors.span().slice(first, count));
  });
  if (depth == 0) restricted_ = restricted;
  if (depth + 2 == options_.levels) return;
  TestVectors coarse(below, options_.coarsenings[depth + 1].test_vectors);
  const int inherited = std::min(coarse.span().sources, step.test_vectors);
  assign(coarse.span().slice(0, inherited), restricted.span.slice(0, inherited));
  adapt(depth + 1, coarse);
}

void Hierarchy::copy_test_vectors(const FieldSpan& to) const {
  const FieldSpan& coarse = restricted_.value().span;
  for_each_batch(coarse.sources, [&](int first, int count) {
    levels_[0].transfer->prolong(to.slice(first, count), coarse.slice(first, count));
  });
}

}  // namespace plaqos::detail
