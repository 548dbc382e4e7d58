#pragma once

#include <functional>
#include <plaqos/operators/coarse/detail/level_shape.hpp>
#include <plaqos/operators/wilson/detail/wilson_dirac.hpp>

namespace plaqos::detail {

/// M = X + Y on one level of multigrid. X acts within a site, and Y is the sum of eight hops. Every
/// span is one batch of sources.
class LevelOperator {
 public:
  using HopVisitor = std::function<void(int hop, const FieldSpan& term)>;
  /// What `for_each_hop_term` may overwrite, each shaped like its input.
  using Work = std::array<FieldSpan, 3>;

  virtual ~LevelOperator() = default;

  virtual const LevelShape& shape() const = 0;

  /// out = a X⁻¹ Y in + b y on one part. `out` is neither `in` nor `y`.
  virtual void hop(const FieldSpan& out, double a, const FieldSpan& in, double b,
                   const FieldSpan& y) const = 0;

  /// out = X in or X⁻¹ in, on the parts that the two cover. They may be the same.
  virtual void apply_site_term(Power power, const FieldSpan& out, const FieldSpan& in) const = 0;

  /// Shows `visit` each hop's share of Y in, on all parts. It may overwrite the term.
  virtual void for_each_hop_term(const FieldSpan& in, const Work& work,
                                 const HopVisitor& visit) const = 0;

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
  void for_each_hop_term(const FieldSpan& in, const Work& work,
                         const HopVisitor& visit) const override;
  void reserve(const FieldSpan& model) const override { dirac_.reserve(model); }

 private:
  const WilsonDirac& dirac_;
  LevelShape shape_;
};

}  // namespace plaqos::detail
