#pragma once

#include <plaqos/fields/detail/matrix_field.hpp>
#include <plaqos/operators/detail/record_field.hpp>
#include <plaqos/operators/wilson/operators.hpp>

namespace plaqos::detail {

/// Any Hermitian 6x6 block: its diagonal, then its lower triangle by rows.
inline constexpr int block_reals = 36;

/// A block of the clover term is traceless in spin: its 3x3 parts are a and -a on the diagonal and
/// b below it. Stored are the diagonal of a, its lower triangle, and b.
inline constexpr int clover_reals = 27;

/// Room for two blocks of `reals` numbers at each site.
RecordField block_field(const Lattice& lattice, const char* label, int reals);

/// -csw/16 sum_{mu<nu} gamma_mu gamma_nu (Q - Q†), where Q is the sum of the four leaves. It holds
/// no mass, so that operators of any mass share it.
std::shared_ptr<const RecordField> make_clover_field(const MatrixField& links, double csw);

/// A = C + T. C is `diagonal` plus the clover term. The twist T commutes with it and squares to a
/// number, so A⁻¹ = (C - T) (C² + mu² - epsilon²)⁻¹.
struct SiteTerm {
  /// `options.clover_inverse` is not automatic. Throws if a block is singular.
  SiteTerm(const Lattice& on, std::shared_ptr<const RecordField> clover_term,
           const WilsonOptions& options);

  bool is_twisted() const { return mu != 0 || epsilon != 0; }
  /// Whether A⁻¹ can come from `TriangularFactors` of the clover blocks.
  bool eliminates() const { return clover && !inverse && is_positive && flavours == 1; }
  double trace_log(int parity) const;
  void reserve(Precision precision) const;

  Lattice lattice;
  int flavours;
  double diagonal, mu, epsilon;
  /// With it there is always a clover field, if only of zeros.
  std::optional<OpenQcdBoundary> openqcd;
  /// True if C is positive at every site.
  bool is_positive = true;
  /// Null if it is not needed.
  std::shared_ptr<const RecordField> clover;
  /// C⁻¹, or with a twist (C² + mu² - epsilon²)⁻¹. Absent unless the inverse is stored.
  /// For one twisted flavour a CPU, which waits for arithmetic, stores all of A⁻¹ by columns.
  std::optional<RecordField> inverse;
};

}  // namespace plaqos::detail
