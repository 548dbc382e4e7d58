#pragma once

#include <plaqos/operators/coarse/detail/level_shape.hpp>
#include <plaqos/operators/wilson/detail/wilson_dirac.hpp>

namespace plaqos::detail {

/// M = X + Y on one level of multigrid. X acts within a site, and Y is the sum of eight hops. Every
/// span is one batch of sources. The finest level also hops in 16 bits.
class LevelOperator {
 public:
  virtual ~LevelOperator() = default;

  virtual const LevelShape& shape() const = 0;

  /// out = a X⁻¹ Y in + b y on one part. `out` is neither `in` nor `y`.
  virtual void hop(const FieldSpan& out, double a, const FieldSpan& in, double b,
                   const FieldSpan& y) const = 0;

  /// out = X in or X⁻¹ in, on the parts that the two cover. They may be the same.
  virtual void apply_site_term(Power power, const FieldSpan& out, const FieldSpan& in) const = 0;

  /// out = one hop's share of Y in, on all parts: at least on the sites from which it leaves a
  /// block.
  virtual void hop_term(const FieldSpan& out, const FieldSpan& in, int hop,
                        const Coordinates& block) const = 0;

  /// Takes the memory that these calls need for a batch like `model`.
  virtual void reserve(const FieldSpan& model) const = 0;
};

/// The finest level. It may not outlive `dirac`, which acts on one flavour.
class WilsonLevel final : public LevelOperator {
 public:
  explicit WilsonLevel(const WilsonDirac& dirac)
      : dirac_(dirac), shape_(LevelShape::finest(dirac.lattice().state())) {}

  const LevelShape& shape() const override { return shape_; }
  void hop(const FieldSpan& out, double a, const FieldSpan& in, double b,
           const FieldSpan& y) const override;
  void apply_site_term(Power power, const FieldSpan& out, const FieldSpan& in) const override;
  void hop_term(const FieldSpan& out, const FieldSpan& in, int hop,
                const Coordinates& block) const override;
  void reserve(const FieldSpan& model) const override { dirac_.reserve(model); }

 private:
  const WilsonDirac& dirac_;
  LevelShape shape_;
};

}  // namespace plaqos::detail
