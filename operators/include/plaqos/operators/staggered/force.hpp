#pragma once

#include <functional>
#include <plaqos/fields/momentum_field.hpp>
#include <plaqos/operators/staggered/operators.hpp>

namespace plaqos {

namespace detail {
class ForcePlan;
}

/// One term, residue * phi† (shift - D²)⁻¹ phi, of an action. phi lives on even sites.
struct ForceTerm {
  double residue = 1;
  double naik_epsilon = 0;  ///< of this term's D
};

/// The terms of one operator. For each residue, `solutions` has one source (shift - D²)⁻¹ phi on
/// even sites, as `solve_multi_shift` gives them.
struct QuarkTerms {
  Hisq dirac;
  std::reference_wrapper<const FermionField> solutions;
  std::vector<double> residues;
};

struct HisqForceOptions {
  /// For the form of `add` that takes no operator.
  BoundaryPhases boundary = antiperiodic_time;
  /// Of the work on links: float64 or float32. The momenta are double in either case.
  Precision precision = Precision::float64;
  /// How the thin links are read: in 18 reals, or in 12 if they are SU(3).
  LinkFormat link_format = LinkFormat::automatic;
  /// Where the lowest eigenvalue of V†V is below this, for the once-smeared link V, the derivative
  /// of V (V†V + filter)^(-1/2) stands in for that of the projection. 0 gives the exact force.
  double filter = 5e-5;
};

struct ForceReport {
  /// The square root of Σ tr P†P over all links, without the step size.
  double norm = 0;
  /// Those on which the filter acted, on all ranks.
  std::int64_t filtered_links = 0;
};

/// The force of HISQ quarks. It holds work space, about eight gauge fields in its precision, and
/// nothing that lasts from call to call. Copies share that space.
class HisqForce {
 public:
  explicit HisqForce(const Lattice& lattice, const HisqForceOptions& options = {});

  /// Adds `step` times the force of all the terms on the thin links `gauge` to the momenta. Each
  /// operator gives its own boundary and Naik epsilon, and must have been made from these links.
  /// If it throws, the momenta are as they were.
  ForceReport add(MomentumField& momenta, double step, const GaugeField& gauge,
                  const std::vector<QuarkTerms>& quarks) const;

  /// The same for one operator.
  ForceReport add(MomentumField& momenta, double step, const GaugeField& gauge, const Hisq& dirac,
                  const FermionField& solutions, const std::vector<double>& residues) const {
    return add(momenta, step, gauge, {QuarkTerms{dirac, solutions, residues}});
  }

  /// The same with no operator. `vectors` is a staggered field on all sites with one source for
  /// each term: X = (shift - D²)⁻¹ phi on even sites, and D X on odd ones. Throws if one half is
  /// missing.
  ForceReport add(MomentumField& momenta, double step, const GaugeField& gauge,
                  const FermionField& vectors, const std::vector<ForceTerm>& terms) const;

 private:
  std::shared_ptr<const detail::ForcePlan> plan_;
};

}  // namespace plaqos
