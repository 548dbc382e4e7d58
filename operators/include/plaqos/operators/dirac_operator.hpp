#pragma once

#include <plaqos/fields/fermion_field.hpp>

namespace plaqos {

namespace detail {

class Deflation;
class Dirac;
class LinearOperator;
class SetUp;

/// What an operator brings to a solve. Each may be null.
struct Aids {
  /// The caller's: about M⁻¹, or with one parity the inverse of the Schur form on that.
  std::shared_ptr<const LinearOperator> preconditioner{};
  Sites preconditioned_sites = Sites::all;
  std::shared_ptr<const SetUp> set_up{};
  std::shared_ptr<const Deflation> deflation{};
};

}  // namespace detail

/// Any Dirac operator M; what `solve` takes. An operator keeps its own copy of what it derives from
/// the links and never changes. Copying one is free.
class DiracOperator {
 public:
  // A move is a copy, so that no handle is ever empty.
  DiracOperator(const DiracOperator&) = default;
  DiracOperator& operator=(const DiracOperator&) = default;

  const Lattice& lattice() const;
  FermionKind kind() const;

  /// out = M in, or M† in. The two must be distinct fields on all sites, alike in shape; M is
  /// applied in their precision.
  void apply(FermionField& out, const FermionField& in, Dagger dagger = Dagger::no) const;

  /// The same for M's even-odd Schur form, on two fields of the same single parity.
  void apply_schur(FermionField& out, const FermionField& in, Dagger dagger = Dagger::no) const;

  // Not public, like everything that names `detail`.
  const detail::Dirac& implementation() const { return *implementation_; }
  const std::shared_ptr<const detail::Dirac>& shared_implementation() const {
    return implementation_;
  }
  const detail::Aids& aids() const { return aids_; }

 protected:
  explicit DiracOperator(std::shared_ptr<const detail::Dirac> implementation,
                         detail::Aids aids = {})
      : implementation_(std::move(implementation)), aids_(std::move(aids)) {}

 private:
  std::shared_ptr<const detail::Dirac> implementation_;
  detail::Aids aids_;
};

/// The unit sources at a global site, from which `solve` makes a quark propagator.
inline FermionField point_source(const DiracOperator& dirac, const Coordinates& site) {
  return point_source(dirac.lattice(), dirac.kind(), site);
}

}  // namespace plaqos
