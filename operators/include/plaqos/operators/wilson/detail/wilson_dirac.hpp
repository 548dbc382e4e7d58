#pragma once

#include <plaqos/operators/detail/dirac.hpp>
#include <plaqos/operators/detail/hop_links.hpp>
#include <plaqos/operators/wilson/detail/site_term.hpp>

namespace plaqos::detail {

/// Where the site term A enters a hop.
enum class Fused {
  nothing,         ///< out = a H in + b y
  term_on_added,   ///< out = a H in + b A y
  inverse_on_hop,  ///< out = a A⁻¹ H in + b y
  inverse_on_sum   ///< out = A⁻¹ (a H in + b y)
};

/// On one parity, all in one precision. `dagger` acts on both H and A.
/// y is read only if b is not 0, and may be `out`.
struct WilsonHopCall {
  Fused fused;
  Dagger dagger;
  FieldSpan out;
  double a;
  FieldSpan in;
  double b = 0;
  FieldSpan y = out;
  const SumsByWarp* sums = nullptr;  ///< only where `apply_and_sum` asks for them
};

enum class Power { term, inverse };

/// out = a A in, or a A⁻¹ in, likewise. The two may be the same field.
struct SiteTermCall {
  Power power;
  Dagger dagger;
  FieldSpan out;
  double a;
  FieldSpan in;
};

class WilsonDirac final : public Dirac {
 public:
  WilsonDirac(const GaugeField& gauge, const WilsonOptions& options);
  /// Shares the links and the clover term of `other`, whose options these are but for the masses.
  WilsonDirac(const WilsonDirac& other, const WilsonOptions& options);
  /// `other` on the lattice of these copies of its links and its clover term.
  WilsonDirac(const WilsonDirac& other, std::shared_ptr<const HopLinks> links,
              std::shared_ptr<const RecordField> clover);

  const WilsonOptions& options() const { return options_; }
  const HopLinks& links() const { return *links_; }
  const SiteTerm& site_term() const { return site_term_; }

  const Lattice& lattice() const override { return links_->lattice(); }
  FermionKind kind() const override {
    return options_.epsilon ? FermionKind::wilson_doublet : FermionKind::wilson;
  }
  Origin origin() const override;
  bool has_empty_end_slices() const override { return options_.openqcd.has_value(); }
  void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) const override;
  void reserve(const FieldSpan& model) const override;
  std::unique_ptr<ReducedSystem> schur_form(Sites parity) const override;

  /// One kernel for each batch of sources, halos aside.
  void hop(const WilsonHopCall& call) const;
  void apply_site_term(const SiteTermCall& call) const;
  /// out = a times one of the eight terms of H in, only on the sites from which it leaves a block
  /// of this width. It is for one batch, on one parity and in single precision.
  void hop_term(const FieldSpan& out, double a, const FieldSpan& in, int hop, int width) const;

 private:
  WilsonOptions options_;
  std::shared_ptr<const HopLinks> links_;
  Origin::Trait links_trait_;
  SiteTerm site_term_;
};

}  // namespace plaqos::detail
