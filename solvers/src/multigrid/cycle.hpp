#pragma once

#include <plaqos/core/detail/replay.hpp>

#include "coarse_gmres.hpp"
#include "level.hpp"
#include "smoother.hpp"

namespace plaqos::detail {

/// The K-cycle from a level that is not the coarsest, with all the fields that it needs for a batch
/// of sources. It approximates the inverse of that level's Schur form.
class Cycle final : public LinearOperator {
 public:
  /// `levels` starts with this one, and outlives the cycle.
  Cycle(std::span<const Level> levels, const MultigridOptions& options, int most_sources);

  /// A coarse correction, and then the smoother.
  void apply(const FieldSpan& z, const FieldSpan& c, Dagger dagger) const override;
  /// The same for the asymmetric Schur form, whose source r is X c.
  void apply_to_asymmetric(const FieldSpan& z, const FieldSpan& r) const;

  const LevelSchurForm& schur_form() const { return form_; }

 private:
  /// r is X c, and is read only in the plain form.
  void correct_and_smooth(const FieldSpan& z, const FieldSpan& c, const FieldSpan& r) const;
  /// b is overwritten.
  void solve_below(const FieldSpan& x, const FieldSpan& b) const;

  const Level &level_, &below_;
  CoarseForm coarse_form_;
  double overcorrection_;
  LevelSchurForm form_;
  Smoother smoother_;
  FieldStorage other_source_;  ///< whichever of r and c the caller does not give
  // Of the next level. The coarsest has a Schur form, and no cycle.
  FieldStorage b_, x_;
  std::unique_ptr<Cycle> next_;
  std::optional<LevelSchurForm> coarsest_;
  const LevelSchurForm& coarse_;
  mutable std::optional<CoarseGmres> gmres_;
  std::optional<FieldStorage> polynomial_work_;
  mutable std::map<int, Replay> polynomial_replays_;  ///< by the number of sources
};

}  // namespace plaqos::detail
