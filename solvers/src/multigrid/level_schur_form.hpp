#pragma once

#include <plaqos/operators/coarse/detail/level_operator.hpp>

namespace plaqos::detail {

/// M x = b on a level, restated on one part as (1 - K) y = c. With two parts K is (X⁻¹ Y)², which
/// is the symmetric even-odd form; with one part it is -X⁻¹ Y.
class LevelSchurForm final : public LinearOperator {
 public:
  LevelSchurForm(const LevelOperator& op, int most_sources);

  /// It has no adjoint.
  void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) const override {
    apply_shifted(out, in, dagger, 0);
  }
  void apply_shifted(const FieldSpan& out, const FieldSpan& in, Dagger /*dagger*/,
                     double shift) const override {
    apply_k(out, -1, in, 1 + shift, in);
  }
  void reserve(const FieldSpan& model) const override;
  bool has_adjoint() const override { return false; }

  const LevelShape& shape() const { return op_.shape(); }

  /// out = a K in + b y. `out` may be `in`, but not `y`.
  void apply_k(const FieldSpan& out, double a, const FieldSpan& in, double b,
               const FieldSpan& y) const;

  /// c is on the even sites. b becomes X⁻¹ b.
  void make_right_side(const FieldSpan& c, const FieldSpan& b) const;
  /// Completes x, which holds y on the even sites, from the b that `make_right_side` left.
  void make_solution(const FieldSpan& x, const FieldSpan& b) const;

 private:
  const LevelOperator& op_;
  ScratchField hopped_;
};

}  // namespace plaqos::detail
