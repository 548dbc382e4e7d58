#pragma once

#include <map>
#include <plaqos/fields/detail/field_span.hpp>

namespace plaqos::detail {

/// With p a direction and r a residual, a step of CG needs the real parts of r†r, r†p, p†Ap, r†Ap
/// and |Ap|².
inline constexpr int step_sum_count = 5;

/// Asks the operator that makes Ap for those, over the sites of each warp.
struct SumsByWarp {
  FieldSpan r;  ///< in the precision of the operator's arithmetic
  FieldSpan p;
  Buffer buffer;

  /// True if one hop makes all of Ap, with every thread of its warps.
  bool fit_a_hop() const;
};

/// The B of an operator A = B†B + `lower_bound`, whose images are as large as its fields.
class Root {
 public:
  /// B in, in memory that serves until the operator's next use.
  virtual FieldSpan apply_root(const FieldSpan& in) const = 0;
  virtual void apply_root_adjoint(const FieldSpan& out, const FieldSpan& in) const = 0;

 protected:
  ~Root() = default;
};

/// All that a solver knows of an operator or a preconditioner, on any level.
class LinearOperator {
 public:
  virtual ~LinearOperator() = default;

  /// out = A in, or A† in, in the precision of the two spans, which are distinct and alike.
  virtual void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) const = 0;
  /// out = (A + shift) in, which an operator may do in fewer passes than this.
  virtual void apply_shifted(const FieldSpan& out, const FieldSpan& in, Dagger dagger,
                             double shift) const;
  /// The same, with `out` for Ap. True if its last kernel has also left the sums.
  virtual bool apply_and_sum(const FieldSpan& out, const FieldSpan& in, Dagger dagger, double shift,
                             const SumsByWarp& /*sums*/) const {
    apply_shifted(out, in, dagger, shift);
    return false;
  }
  /// Takes the memory that `apply` needs for spans shaped like `model`, or with fewer sources, so
  /// that no iteration has to. The numbers of `model` are not touched.
  virtual void reserve(const FieldSpan& /*model*/) const {}

  /// True if A is Hermitian and positive, so that CG applies to it directly.
  virtual bool is_positive() const { return false; }
  /// No eigenvalue of a positive A is below this.
  virtual double lower_bound() const { return 0; }
  /// Null if A is not known to have one.
  virtual const Root* root() const { return nullptr; }
  virtual bool has_adjoint() const { return true; }
};

/// A temporary of an operator, with one field for each precision in which it is asked for.
class ScratchField {
 public:
  FieldSpan like(const FieldSpan& model) const;

 private:
  mutable std::map<Precision, FieldStorage> fields_;
};

// The wrappers may not outlive what they wrap.

/// A + shift
class Shifted final : public LinearOperator {
 public:
  Shifted(const LinearOperator& a, double shift) : a_(a), shift_(shift) {}

  void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) const override {
    a_.apply_shifted(out, in, dagger, shift_);
  }
  bool apply_and_sum(const FieldSpan& out, const FieldSpan& in, Dagger dagger, double shift,
                     const SumsByWarp& sums) const override {
    return a_.apply_and_sum(out, in, dagger, shift_ + shift, sums);
  }
  void reserve(const FieldSpan& model) const override { a_.reserve(model); }
  bool is_positive() const override { return a_.is_positive() && lower_bound() >= 0; }
  double lower_bound() const override { return a_.lower_bound() + shift_; }
  const Root* root() const override { return a_.root(); }

 private:
  const LinearOperator& a_;
  double shift_;
};

/// A B, where either may be the adjoint of the operator given.
class Product : public LinearOperator {
 public:
  struct Factor {
    const LinearOperator& op;
    Dagger dagger = Dagger::no;
  };

  Product(const Factor& a, const Factor& b) : a_(a), b_(b) {}

  void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) const override;
  bool apply_and_sum(const FieldSpan& out, const FieldSpan& in, Dagger dagger, double shift,
                     const SumsByWarp& sums) const override;
  void reserve(const FieldSpan& model) const override;

 protected:
  /// Applies the factor that acts first, and returns its result and the other factor.
  std::pair<FieldSpan, Factor> apply_first(const FieldSpan& in, Dagger dagger) const;
  const Factor& left() const { return a_; }

 private:
  Factor a_, b_;
  ScratchField between_;
};

constexpr Dagger flipped(Dagger dagger) { return dagger == Dagger::no ? Dagger::yes : Dagger::no; }

/// A† A, or A A† if the adjoint acts `first`.
class Normal final : public Product, Root {
 public:
  explicit Normal(const LinearOperator& a, Dagger first = Dagger::no)
      : Product({a, flipped(first)}, {a, first}) {}

  bool is_positive() const override { return true; }
  const Root* root() const override { return this; }

 private:
  FieldSpan apply_root(const FieldSpan& in) const override {
    return apply_first(in, Dagger::no).first;
  }
  void apply_root_adjoint(const FieldSpan& out, const FieldSpan& in) const override {
    left().op.apply(out, in, left().dagger);
  }
};

}  // namespace plaqos::detail
