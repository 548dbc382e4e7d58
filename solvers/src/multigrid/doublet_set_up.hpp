#pragma once

#include "hierarchy.hpp"

namespace plaqos::detail {

/// Preconditions a doublet with a cycle on each flavour, as if epsilon were 0. Near maximal twist
/// that leaves eigenvalues within epsilon / mu of 1.
class DoubletSetUp final : public SetUp {
 public:
  /// `upper` is for one flavour with the doublet's mu.
  explicit DoubletSetUp(std::shared_ptr<const Hierarchy> upper);

  const Hierarchy& upper() const { return *upper_; }

  std::unique_ptr<LinearOperator> make_inverse(const FieldSpan& model) const override;

 private:
  std::shared_ptr<const Hierarchy> upper_;
  Hierarchy lower_;
};

}  // namespace plaqos::detail
