#pragma once

#include <plaqos/solvers/modes.hpp>

namespace plaqos {

/// An operator together with its lowest modes. It applies as that operator does, and `solve` takes
/// the modes out of CG unless it is told to use another method. Inexact modes cost iterations, and
/// never accuracy.
class Deflated : public DiracOperator {
 public:
  /// Throws, naming what differs, unless the modes are of this operator at some mass. Those of a
  /// staggered operator are exact at every mass.
  Deflated(const DiracOperator& dirac, const Modes& modes);
  /// Finds the modes first.
  Deflated(const DiracOperator& dirac, int count)
      : Deflated(dirac, lowest_modes(dirac, count, {.form = ModeForm::even_odd})) {}

  const Modes& modes() const;

  /// A staggered operator at another mass, with the same links and modes. This costs nothing.
  Deflated with_mass(double mass) const;

  /// The part of M⁻¹ source that the modes carry, on all sites and in double precision. It is
  /// linear in the source, and with all the modes of a lattice it is the solution.
  [[nodiscard]] FermionField low_mode_part(const FermionField& source) const;
};

}  // namespace plaqos
