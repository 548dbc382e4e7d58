#include "cycle_after_preconditioner.hpp"

#include <plaqos/fields/detail/blas.hpp>

namespace plaqos::detail {
namespace {

class CycleAfterPreconditioner final : public LinearOperator {
 public:
  CycleAfterPreconditioner(const Dirac& dirac, const ReducedSystem& system, const Aids& aids,
                           const FieldSpan& model)
      : system_(system),
        first_(*aids.preconditioner),
        schur_(model.sites == Sites::all ? dirac.schur_form(Sites::even)
                                         : std::make_unique<PlainSystem>(system, model.sites)),
        r_("residual of the preconditioner", model, model.precision),
        step_("step of the cycle", model, model.precision),
        c_("reduced residual", model.with(schur_->sites()), model.precision),
        y_("reduced step", c_.span, model.precision),
        cycle_(aids.set_up->make_inverse(c_.span)) {
    first_.reserve(model);
    schur_->reserve(c_.span);
  }

  void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) const override {
    const auto in_use = [&](const FieldStorage& field) { return field.span.slice(0, in.sources); };
    const FieldSpan r = in_use(r_), step = in_use(step_), c = in_use(c_), y = in_use(y_);
    first_.apply(out, in, dagger);
    system_.apply(r, out, dagger);
    assign(r, 1, in, -1, r);
    schur_->make_right_side(c, r);
    cycle_->apply(y, c, dagger);
    schur_->make_solution(step, y, r);
    assign(out, 1, out, 1, step);
  }

 private:
  const LinearOperator &system_, &first_;
  std::unique_ptr<ReducedSystem> schur_;  ///< from `system_` to what the cycle inverts
  FieldStorage r_, step_, c_, y_;
  std::unique_ptr<LinearOperator> cycle_;
};

}  // namespace

std::unique_ptr<LinearOperator> cycle_after_preconditioner(const Dirac& dirac,
                                                           const ReducedSystem& system,
                                                           const Aids& aids,
                                                           const FieldSpan& model) {
  return std::make_unique<CycleAfterPreconditioner>(dirac, system, aids, model);
}

}  // namespace plaqos::detail
