#pragma once

#include <optional>
#include <plaqos/fields/gauge_field.hpp>
#include <plaqos/operators/dirac_operator.hpp>

namespace plaqos {

/// With p the parity of the field and q the other:
enum class SchurForm {
  asymmetric,  ///< A_p - H A_q⁻¹ H / 4
  symmetric    ///< 1 - A_p⁻¹ H A_q⁻¹ H / 4
};

/// openQCD's open boundaries in time. Quarks live on slices 1 to T-2, where a source must lie, and
/// a solution is zero on the other two. The clover term keeps all its leaves.
struct OpenQcdBoundary {
  /// c_F - 1 is added to the site term on slice 1, and on slice T-2.
  double cf_first = 1, cf_last = 1;
};

/// kappa must lie between 1e-6 and 1e6, and the other numbers between -1e6 and 1e6.
struct WilsonOptions {
  /// 1/(2 kappa) = 4 + m0
  double kappa = 0.125;
  double csw = 0;
  double mu = 0;
  /// If given, even as 0, the operator acts on a doublet.
  std::optional<double> epsilon{};
  BoundaryPhases boundary = antiperiodic_time;
  /// 18, 12 or 8 reals.
  LinkFormat link_format = LinkFormat::automatic;
  CloverInverse clover_inverse = CloverInverse::automatic;
  /// What `apply_schur` applies and `solve` iterates on.
  SchurForm schur_form = SchurForm::asymmetric;
  /// If given, it replaces the boundary phase in time.
  std::optional<OpenQcdBoundary> openqcd{};
};

/// The Wilson, clover, twisted-mass and twisted-clover operators: M = A - H/2, with the hop
///
///   H v(x) = sum_mu (1 - gamma_mu) U_mu(x) v(x + mu) + (1 + gamma_mu) U_mu(x - mu)† v(x - mu)
///
/// and the site term A = C + i mu gamma_5, or C + i mu gamma_5 tau_3 - epsilon tau_1 on a doublet.
/// C is 1/(2 kappa) plus the clover term.
class Wilson : public DiracOperator {
 public:
  /// Throws if A is singular at some site, or has a condition number past about 1e6 there. The
  /// message names the site.
  Wilson(const GaugeField& gauge, const WilsonOptions& options);

  /// With each `automatic` replaced by what was chosen.
  const WilsonOptions& options() const;

  /// The same operator but for one number. The two share their links and their clover term, so
  /// this costs one pass over the sites, and a new inverse if that is stored.
  Wilson with_kappa(double kappa) const;
  Wilson with_mu(double mu) const;
  Wilson with_epsilon(std::optional<double> epsilon) const;

  /// out = H in, or H† in. Both cover all sites, or they cover opposite parities.
  void hop(FermionField& out, const FermionField& in, Dagger dagger = Dagger::no) const;

  /// out = A in, or A† in, on two distinct fields that are alike in shape.
  void apply_site_term(FermionField& out, const FermionField& in, Dagger dagger = Dagger::no) const;

  /// The same for A⁻¹.
  void apply_site_inverse(FermionField& out, const FermionField& in,
                          Dagger dagger = Dagger::no) const;

  /// Re tr ln A, which is ln |det A|, summed over those of `sites` on which quarks live.
  double site_trace_log(Sites sites = Sites::all) const;

 private:
  using DiracOperator::DiracOperator;
};

}  // namespace plaqos
