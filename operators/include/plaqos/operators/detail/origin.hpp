#pragma once

#include <plaqos/fields/detail/matrix_field.hpp>
#include <string>
#include <vector>

namespace plaqos::detail {

/// What an operator was made from, but for its masses. Modes and set-ups serve only their own.
struct Origin {
  struct Trait {
    std::string name;  ///< in files and, with blanks for its underscores, in messages
    std::vector<double> numbers;
  };

  std::string action;
  std::vector<Trait> traits{};
};

Origin::Trait links_trait(const std::string& name, const MatrixField& links);
Origin::Trait boundary_trait(const BoundaryPhases& phases);

/// Throws, naming each difference, unless `what` was made for an operator like `now`. Links that
/// differ by a rounding to single precision count as the same.
void require_same_origin(const Origin& made_for, const Origin& now, const std::string& what);

}  // namespace plaqos::detail
