#pragma once

#include <plaqos/operators/coarse/detail/level_operator.hpp>

namespace plaqos::detail {

/// M x = b on a level, restated on one part as (1 - K) y = c. With two parts K is (X⁻¹ Y)², which
/// is the symmetric even-odd form; with one part it is -X⁻¹ Y.
class LevelSchurForm {
 public:
  LevelSchurForm(const LevelOperator& op, int most_sources);

  /// out = a K in + b y. `out` may be `in`, but not `y`.
  void apply_k(const LevelSpan& out, double a, const LevelSpan& in, double b,
               const LevelSpan& y) const;

  /// c is on part 0. b becomes X⁻¹ b.
  void make_right_side(const LevelSpan& c, const LevelSpan& b) const;
  /// Completes x, which holds y on part 0, from the b that `make_right_side` left.
  void make_solution(const LevelSpan& x, const LevelSpan& b) const;

 private:
  const LevelOperator& op_;
  LevelField hopped_;
};

}  // namespace plaqos::detail
