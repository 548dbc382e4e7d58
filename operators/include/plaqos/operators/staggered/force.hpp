#pragma once

#include <plaqos/fields/fermion_field.hpp>
#include <plaqos/fields/momentum_field.hpp>

namespace plaqos {

namespace detail {
class ForcePlan;
}

/// One term, residue * phi† (shift - D²)⁻¹ phi, of an action. phi lives on even sites.
struct ForceTerm {
  double residue = 1;
  double naik_epsilon = 0;  ///< of this term's D
};

struct HisqForceOptions {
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

  /// Adds `step` times the force of a sum of terms on the thin links `gauge` to the momenta.
  /// `vectors` is a staggered field on all sites with one source for each term: X = (shift - D²)⁻¹
  /// phi on even sites, and D X on odd ones. If it throws, the momenta are as they were.
  ForceReport add(MomentumField& momenta, double step, const GaugeField& gauge,
                  const FermionField& vectors, const std::vector<ForceTerm>& terms) const;

 private:
  std::shared_ptr<const detail::ForcePlan> plan_;
};

}  // namespace plaqos
