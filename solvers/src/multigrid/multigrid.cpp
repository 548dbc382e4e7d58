#include <plaqos/core/detail/require.hpp>

#include "multigrid_dirac.hpp"

namespace plaqos {

using namespace detail;

namespace {

const Hierarchy& hierarchy_of(const Dirac& dirac) { return as<MultigridDirac>(dirac).hierarchy(); }

/// Shares the ownership of `dirac`.
std::shared_ptr<const WilsonDirac> wilson_of(const DiracOperator& dirac) {
  if (const auto* prepared = dynamic_cast<const MultigridDirac*>(&dirac.implementation())) {
    return prepared->hierarchy().shared_dirac();
  }
  const auto* wilson = dynamic_cast<const WilsonDirac*>(&dirac.implementation());
  require(wilson != nullptr && dirac.kind() == FermionKind::wilson,
          "multigrid takes the Wilson, clover and twisted-clover operators on one flavour, not ",
          wilson != nullptr ? "a doublet" : "a staggered or a custom one");
  return {std::make_shared<DiracOperator>(dirac), wilson};
}

std::shared_ptr<const Dirac> with_mass(const Dirac& dirac, double WilsonOptions::*mass,
                                       double value) {
  const Hierarchy& old = hierarchy_of(dirac);
  WilsonOptions options = old.dirac().options();
  options.*mass = value;
  return std::make_shared<MultigridDirac>(
      Hierarchy(old, std::make_shared<WilsonDirac>(old.dirac(), options)));
}

}  // namespace

Multigrid::Multigrid(const DiracOperator& dirac, const MultigridOptions& options)
    : DiracOperator(std::make_shared<MultigridDirac>(Hierarchy(wilson_of(dirac), options))) {}

const MultigridOptions& Multigrid::options() const {
  return hierarchy_of(implementation()).options();
}

Multigrid Multigrid::with_kappa(double kappa) const {
  return Multigrid(with_mass(implementation(), &WilsonOptions::kappa, kappa));
}

Multigrid Multigrid::with_mu(double mu) const {
  return Multigrid(with_mass(implementation(), &WilsonOptions::mu, mu));
}

}  // namespace plaqos
