#pragma once

#include <concepts>
#include <map>
#include <plaqos/core/error.hpp>
#include <plaqos/fields/fermion_field.hpp>

// What solvers know of an operator. Every span here is one batch of sources.

namespace plaqos::detail {

class LinearOperator {
 public:
  virtual ~LinearOperator() = default;

  /// out = A in, or A† in, in the precision of the two spans, which are distinct and alike.
  virtual void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) = 0;

  /// Takes the memory that `apply` needs for spans shaped like `model`, or with fewer sources, so
  /// that no iteration has to. The numbers of `model` are not touched.
  virtual void reserve(const FieldSpan& /*model*/) {}
};

/// M x = b restated as A y = c, which is cheaper to solve. It may not outlive its operator.
class ReducedSystem : public LinearOperator {
 public:
  /// Where y and c live.
  virtual Sites sites() const = 0;

  /// True if A is Hermitian and positive, so that CG applies to it directly.
  virtual bool is_positive() const = 0;

  /// True if A's eigenvalues usually keep to one side of the origin, where BiCGStab needs far fewer
  /// steps than CG on the normal equations.
  virtual bool has_one_sided_spectrum() const { return is_positive(); }

  /// Roughly |b - M x| / |c - A y|.
  virtual double residual_ratio() const = 0;

  // In double precision.
  virtual void make_right_side(const FieldSpan& c, const FieldSpan& b) = 0;
  virtual void make_solution(const FieldSpan& x, const FieldSpan& y, const FieldSpan& b) = 0;
};

class Dirac {
 public:
  virtual ~Dirac() = default;

  virtual const Lattice& lattice() const = 0;
  virtual FermionKind kind() const = 0;

  /// out = M in, or M† in, on all sites.
  virtual void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) const = 0;

  /// As `LinearOperator::reserve`, for `apply` and for the kernels of the Schur forms.
  virtual void reserve(const FieldSpan& model) const = 0;

  /// The Schur form on the sites of one parity.
  virtual std::unique_ptr<ReducedSystem> schur_form(Sites parity) const = 0;

  /// The system to solve for a source that lies mostly on `parity`.
  virtual std::unique_ptr<ReducedSystem> reduced_system(Sites parity) const {
    return schur_form(parity);
  }
};

/// Throws if an operator of another class was assigned to the handle through its base.
template <std::derived_from<Dirac> Derived>
const Derived& as(const Dirac& dirac) {
  const auto* derived = dynamic_cast<const Derived*>(&dirac);
  if (derived == nullptr) throw Error("an operator was overwritten by one of another class");
  return *derived;
}

/// Throws unless `dirac` can map `in` to `out`: its lattice and kind, the same sources and
/// precision, and no shared memory. The caller checks the sites.
void require_operands(const Dirac& dirac, const FieldSpan& out, const FieldSpan& in);

/// A temporary of an operator, with one field for each precision in which it is asked for.
class ScratchField {
 public:
  FieldSpan like(const FieldSpan& model, Sites sites);

 private:
  std::map<Precision, FieldStorage> fields_;
};

}  // namespace plaqos::detail
