#include "multigrid_dirac.hpp"

#include <plaqos/core/detail/precision.hpp>
#include <plaqos/fields/detail/blas.hpp>

#include "cycle.hpp"

namespace plaqos::detail {
namespace {

/// The cycle, for either Schur form of the Wilson operator and in single or double precision.
class CyclePreconditioner final : public LinearOperator {
 public:
  CyclePreconditioner(const Hierarchy& hierarchy, const FieldSpan& model, Precision precision)
      : form_(hierarchy.dirac().options().schur_form),
        cycle_(hierarchy.levels(), hierarchy.options(), model.sources) {
    if (precision == Precision::float32) return;
    rounded_.emplace(FieldStorage("cycle source", model, Precision::float32),
                     FieldStorage("cycle result", model, Precision::float32));
  }

  void apply(const FieldSpan& out, const FieldSpan& in, Dagger /*dagger*/) override {
    if (!rounded_) return run(LevelSpan::of(out), LevelSpan::of(in));
    const auto& [source, result] = *rounded_;
    assign(source.span, in);
    run(LevelSpan::of(result.span), LevelSpan::of(source.span));
    assign(out, result.span);
  }

 private:
  void run(const LevelSpan& z, const LevelSpan& r) {
    if (form_ == SchurForm::symmetric) return cycle_.precondition(z, r);
    cycle_.precondition_asymmetric(z, r);
  }

  SchurForm form_;
  Cycle cycle_;
  std::optional<std::pair<FieldStorage, FieldStorage>> rounded_;
};

/// With so good a preconditioner, an earlier restart loses little. So a large batch gets one.
int restart_length(const FieldSpan& c, Precision precision) {
  constexpr double budget_bytes = 5e9;
  const double step_bytes = 2.0 * c.sources * c.records() * vector_bytes(precision);
  return static_cast<int>(std::clamp(budget_bytes / step_bytes, 4.0, 8.0));
}

}  // namespace

KrylovResult MultigridDirac::solve(ReducedSystem& system, const FieldSpan& y, const FieldSpan& c,
                                   const KrylovGoal& goal) const {
  CyclePreconditioner cycle(hierarchy_, c, goal.precision);
  return flexible_gcr(
      system, y, c, goal,
      {.preconditioner = &cycle, .cycle_length = restart_length(c, goal.precision)});
}

}  // namespace plaqos::detail
