#pragma once

#include "level.hpp"

namespace plaqos::detail {

class TestVectors;

/// The levels of multigrid for one operator.
class Hierarchy final : public SetUp {
 public:
  using Fill = std::function<void(const FieldSpan&)>;
  /// The links that given test vectors were made on.
  enum class MadeOn { these_links, nearby_links };

  /// The adaptive set-up or, if there is a `fill`, one from the test vectors that it writes.
  Hierarchy(std::shared_ptr<const WilsonDirac> dirac, const MultigridOptions& options,
            const Fill& fill = {}, MadeOn made_on = MadeOn::these_links);

  /// The transfers of `other` for `dirac`, which differs from its operator in the masses only.
  Hierarchy(std::shared_ptr<const WilsonDirac> dirac, const Hierarchy& other);

  const WilsonDirac& dirac() const { return *dirac_; }

  const MultigridOptions& options() const { return options_; }
  std::span<const Level> levels() const { return levels_; }

  /// Those of the finest level, from which all the rest follows.
  void copy_test_vectors(const FieldSpan& to) const;

  std::unique_ptr<LinearOperator> make_inverse(const FieldSpan& model) const override;

 private:
  void set_operator(int depth, std::shared_ptr<const LevelOperator> op);
  void build_coarse_links(int depth);
  /// The operator of the level below `depth`, from the links to it.
  void attach_coarse_operator(int depth);
  /// Builds the levels below `depth`, improving `vectors` on the way.
  void adapt(int depth, TestVectors& vectors);
  /// The same from `vectors` as they are.
  void descend(int depth, const TestVectors& vectors);

  std::shared_ptr<const WilsonDirac> dirac_;
  MultigridOptions options_;
  WilsonOptions links_options_;  ///< of the operator from which the coarse links were built
  std::vector<Level> levels_;
  /// P† times the finest test vectors. They lie in the range of P, so this small field holds them.
  std::optional<FieldStorage> restricted_;
};

}  // namespace plaqos::detail
