#include "mode_problem.hpp"

#include <cmath>
#include <plaqos/comm/detail/lattice_state.hpp>
#include <plaqos/core/detail/precision.hpp>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/fields/detail/blas.hpp>
#include <plaqos/fields/detail/time_slices.hpp>
#include <plaqos/operators/wilson/detail/wilson_dirac.hpp>

namespace plaqos::detail {
namespace {

/// B† B y = B† c, for a system B y = c.
class NormalSystem final : public ReducedSystem {
 public:
  NormalSystem(std::unique_ptr<ReducedSystem> b, double least)
      : b_(std::move(b)), normal_(*b_), least_(least) {}

  Sites sites() const override { return b_->sites(); }
  bool is_positive() const override { return true; }
  double residual_ratio() const override { return b_->residual_ratio() / std::sqrt(least_); }

  void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) const override {
    normal_.apply(out, in, dagger);
  }
  void reserve(const FieldSpan& model) const override { normal_.reserve(model); }

  void make_right_side(const FieldSpan& c, const FieldSpan& b) const override {
    const FieldStorage plain("right side", c, c.precision);
    b_->make_right_side(plain.span, b);
    b_->apply(c, plain.span, Dagger::yes);
  }
  void make_solution(const FieldSpan& x, const FieldSpan& y, const FieldSpan& b) const override {
    b_->make_solution(x, y, b);
  }

 private:
  std::unique_ptr<ReducedSystem> b_;
  Normal normal_;
  double least_;
};

struct BareOperator : DiracOperator {
  explicit BareOperator(std::shared_ptr<const Dirac> dirac) : DiracOperator(std::move(dirac)) {}
};

}  // namespace

const StaggeredDirac* as_staggered(const Dirac& dirac) {
  return dynamic_cast<const StaggeredDirac*>(&dirac);
}

DiracOperator staggered_at(const DiracOperator& dirac, double mass) {
  const StaggeredDirac* staggered = as_staggered(dirac.implementation());
  require(staggered != nullptr, "only a staggered operator has a mass that can be replaced");
  return BareOperator(std::make_shared<StaggeredDirac>(staggered->links(), mass));
}

std::unique_ptr<ReducedSystem> positive_system(const Dirac& dirac, ModeForm form, double least) {
  const bool is_whole =
      form == ModeForm::whole && dynamic_cast<const WilsonDirac*>(&dirac) != nullptr;
  std::unique_ptr<ReducedSystem> system = is_whole
                                              ? std::make_unique<PlainSystem>(dirac, Sites::all)
                                              : dirac.reduced_system(Sites::even);
  if (system->is_positive()) return system;
  require(system->has_adjoint(), "modes need an operator that is positive, or has an adjoint");
  return std::make_unique<NormalSystem>(std::move(system), least);
}

ModeProblem::ModeProblem(const DiracOperator& dirac, ModeForm form) : dirac_(dirac) {
  if (as_staggered(dirac.implementation()) != nullptr) {
    dirac_ = staggered_at(dirac, 0);
    system_ = dirac_.implementation().schur_form(Sites::even);
  } else {
    system_ = positive_system(dirac_.implementation(), form);
  }
}

std::int64_t ModeProblem::dimension() const {
  const int slices = lattice().extents()[3];
  const int inhabited = slices - (dirac_.implementation().has_empty_end_slices() ? 2 : 0);
  return lattice().volume() / slices * inhabited * 3 * components_of(dirac_.kind()) /
         (system_->sites() == Sites::all ? 1 : 2);
}

double ModeProblem::bytes(Precision precision) const {
  const FieldLayout layout = fermion_layout(lattice().state(), components_of(dirac_.kind()), 1,
                                            system_->sites(), precision);
  return 1.0 * layout.records() * vector_bytes(precision);
}

void ModeProblem::draw(const FieldSpan& x) {
  assign(x, 1 / std::sqrt(static_cast<double>(dimension())),
         random_field(lattice(), seed_++, shape(x.sources, x.precision)).span());
  if (dirac_.implementation().has_empty_end_slices()) zero_end_slices(x);
}

void ModeProblem::descend(const FieldSpan& r, const FieldSpan& memory, double alpha,
                          double beta) const {
  if (const StaggeredDirac* staggered = as_staggered(dirac_.implementation())) {
    // With D p in place of p, each half of the step is what a hop adds to its output.
    const FieldSpan hopped = memory.with(Sites::odd);
    staggered->hop(hopped, 1, r, beta, hopped);
    staggered->hop(r, alpha, hopped, 1, r);
    return;
  }
  if (beta == 0) {
    assign(memory, r);
  } else {
    assign(memory, 1, r, beta, memory);
  }
  const FieldSpan image = image_.like(r);
  system_->apply(image, memory, Dagger::no);
  assign(r, 1, r, -alpha, image);
}

}  // namespace plaqos::detail
