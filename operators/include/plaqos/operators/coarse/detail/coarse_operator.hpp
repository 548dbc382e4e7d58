#pragma once

#include <plaqos/operators/coarse/detail/coarse_links.hpp>

namespace plaqos::detail {

/// mass + i mu gamma_5
struct SiteShift {
  double mass = 0;
  double mu = 0;
};

/// A Galerkin operator with a shift added to its site term. Any shift shares the links.
class CoarseOperator final : public LevelOperator {
 public:
  CoarseOperator(std::shared_ptr<const CoarseLinks> links, const SiteShift& shift);

  const LevelShape& shape() const override { return links_->shape; }
  void hop(const FieldSpan& out, double a, const FieldSpan& in, double b,
           const FieldSpan& y) const override;
  void apply_site_term(Power power, const FieldSpan& out, const FieldSpan& in) const override;
  void for_each_hop_term(const FieldSpan& in, const Work& work,
                         const HopVisitor& visit) const override;
  void reserve(const FieldSpan& model) const override;

 private:
  std::shared_ptr<const CoarseLinks> links_;
  Buffer site_terms_, inverses_;
};

}  // namespace plaqos::detail
