#pragma once

#include <plaqos/operators/coarse/detail/coarse_links.hpp>

namespace plaqos::detail {

/// mass + i mu gamma_5
struct SiteShift {
  double mass = 0;
  double mu = 0;
};

/// It is not read if the factor is 0.
struct AddedField {
  std::complex<double> factor;
  FieldSpan field;
};

/// The place of a hop among several, of which each takes the result of the one before it, with no
/// other exchange between. Each then packs the faces of its result for the next, which saves a
/// launch.
enum class InChain { alone, first, later };

/// A Galerkin operator with a shift added to its site term. Any shift shares the links.
class CoarseOperator final : public LevelOperator {
 public:
  CoarseOperator(std::shared_ptr<const CoarseLinks> links, const SiteShift& shift);

  const LevelShape& shape() const override { return links_->shape; }
  void hop(const FieldSpan& out, double a, const FieldSpan& in, double b,
           const FieldSpan& y) const override {
    hop(out, a, in, {b, y}, {0, y});
  }
  /// The same with complex factors, and two fields added.
  void hop(const FieldSpan& out, std::complex<double> a, const FieldSpan& in, const AddedField& y,
           const AddedField& z, InChain place = InChain::alone) const;
  void apply_site_term(Power power, const FieldSpan& out, const FieldSpan& in) const override;
  void hop_term(const FieldSpan& out, const FieldSpan& in, int hop,
                const Coordinates& block) const override;
  void reserve(const FieldSpan& model) const override;

 private:
  std::shared_ptr<const CoarseLinks> links_;
  CoarseMatrices site_terms_, inverses_, divided_hops_;  ///< X, X⁻¹ and X⁻¹ Y
};

}  // namespace plaqos::detail
