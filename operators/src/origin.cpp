#include <algorithm>
#include <cmath>
#include <plaqos/core/detail/require.hpp>
#include <plaqos/operators/detail/origin.hpp>

namespace plaqos::detail {

Origin::Trait links_trait(const std::string& name, const MatrixField& links) {
  const auto [first, second] = signature(links);
  return {name, {first, second}};
}

Origin::Trait boundary_trait(const BoundaryPhases& phases) {
  Origin::Trait trait{"boundary_phases", {}};
  for (const std::complex<double> phase : phases) {
    trait.numbers.push_back(phase.real());
    trait.numbers.push_back(phase.imag());
  }
  return trait;
}

void require_same_origin(const Origin& made_for, const Origin& now, const std::string& what) {
  require(made_for.action == now.action, what, " made for the ", made_for.action,
          " action, not for the ", now.action, " one");
  std::string differences;
  for (std::size_t k = 0; k < now.traits.size(); ++k) {
    const std::vector<double>& then = made_for.traits.at(k).numbers;
    auto [name, numbers] = now.traits[k];
    const auto is_close = [](double a, double b) { return std::abs(a - b) <= 1e-6; };
    if (std::ranges::equal(then, numbers, is_close)) continue;
    std::ranges::replace(name, '_', ' ');
    differences += (differences.empty() ? "its " : " and its ") + name;
    if (then.size() == 1 && numbers.size() == 1) {
      differences += text(" (", then[0], ", not ", numbers[0], ")");
    }
  }
  require(differences.empty(), what, " made for an operator that differs in ", differences);
}

}  // namespace plaqos::detail
