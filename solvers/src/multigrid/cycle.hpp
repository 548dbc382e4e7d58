#pragma once

#include "coarse_gmres.hpp"
#include "level.hpp"
#include "smoother.hpp"

namespace plaqos::detail {

/// The K-cycle from one level down, with all the fields that it needs for a batch of sources. As a
/// LevelSystem it is that level's Schur form.
class Cycle final : public LevelSystem {
 public:
  /// `levels` starts with this one, and outlives the cycle, as does `options`.
  Cycle(std::span<const Level> levels, const MultigridOptions& options, int most_sources);
  ~Cycle() override;

  void apply_shifted(const LevelSpan& out, const LevelSpan& in, double b) override;
  bool has_preconditioner() const override { return below_ != nullptr; }

  /// A coarse correction, and then the smoother.
  void precondition(const LevelSpan& z, const LevelSpan& c) override;

  /// The same for the asymmetric Schur form, whose source r is X c.
  void precondition_asymmetric(const LevelSpan& z, const LevelSpan& r);

  const LevelSchurForm& schur_form() const { return form_; }

 private:
  struct Below;

  /// r is X c, and is read only in the plain form.
  void correct_and_smooth(const LevelSpan& z, const LevelSpan& c, const LevelSpan& r);

  const Level& level_;
  CoarseForm coarse_form_;
  LevelSchurForm form_;
  std::unique_ptr<Below> below_;
};

}  // namespace plaqos::detail
