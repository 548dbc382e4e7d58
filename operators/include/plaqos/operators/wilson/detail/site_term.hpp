#pragma once

#include <plaqos/fields/detail/matrix_field.hpp>
#include <plaqos/operators/wilson/operators.hpp>

namespace plaqos::detail {

/// Any Hermitian 6x6 block: its diagonal, then its lower triangle by rows.
inline constexpr int block_reals = 36;

/// A block of the clover term is traceless in spin: its 3x3 parts are a and -a on the diagonal and
/// b below it. Stored are the diagonal of a, its lower triangle, and b.
inline constexpr int clover_reals = 27;

/// Two chiral blocks of `Reals` numbers each at every site, as `SiteRecords` of one block each.
template <int Reals>
class BlockField {
 public:
  /// All zero. It is filled through `data` in double precision, before any other is asked for.
  BlockField(const Lattice& lattice, const char* label);

  /// The records of one parity. A lower precision is rounded from double when first asked for.
  std::byte* data(Precision precision, int parity) const;

  /// What 16-bit numbers are multiplied by, once `data` has made them.
  double fixed_scale() const { return fixed_scale_; }

  /// Of one parity.
  std::size_t bytes(Precision precision) const;

 private:
  Lattice lattice_;
  const char* label_;
  mutable std::array<Buffer, 3> copies_;
  mutable double fixed_scale_ = 0;
};

using CloverField = BlockField<clover_reals>;

/// -csw/16 sum_{mu<nu} gamma_mu gamma_nu (Q - Q†), where Q is the sum of the four leaves. It holds
/// no mass, so that operators of any mass share it.
std::shared_ptr<const CloverField> make_clover_field(const MatrixField& links, double csw);

/// A = C + T. C is `diagonal` plus the clover term. The twist T commutes with it and squares to a
/// number, so A⁻¹ = (C - T) (C² + mu² - epsilon²)⁻¹.
struct SiteTerm {
  /// `options.clover_inverse` is not automatic. Throws if a block is singular.
  SiteTerm(const Lattice& on, std::shared_ptr<const CloverField> clover_term,
           const WilsonOptions& options);

  bool is_twisted() const { return mu != 0 || epsilon != 0; }
  double trace_log(int parity) const;

  Lattice lattice;
  int flavours;
  double diagonal, mu, epsilon;
  /// True if C is positive at every site.
  bool is_positive = true;
  /// Null if csw is 0.
  std::shared_ptr<const CloverField> clover;
  /// C⁻¹, or with a twist (C² + mu² - epsilon²)⁻¹. Absent unless the inverse is stored.
  std::optional<BlockField<block_reals>> inverse;
};

}  // namespace plaqos::detail
