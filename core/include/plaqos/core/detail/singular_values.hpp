#pragma once

#include <limits>
#include <plaqos/core/colour.hpp>

namespace plaqos::detail {

/// V = left† diag(values) right, with `left` and `right` unitary and the values descending.
/// Then V†V = right† diag(values²) right, and V (V†V)^(-1/2) = left† right.
template <std::floating_point Real>
struct SingularValues {
  ColourMatrix<Real> left;
  std::array<Real, 3> values;
  ColourMatrix<Real> right;
};

namespace jacobi {

/// Rotates rows I and J of both matrices so that those of `m` become orthogonal, the longer one
/// first. Returns false if they already were.
template <int I, int J, class Real>
PLAQOS_INLINE bool orthogonalise(ColourMatrix<Real>& m, ColourMatrix<Real>& rotations) {
  constexpr Real epsilon = 2 * std::numeric_limits<Real>::epsilon();
  const Real upper = norm2(m[I]);
  const Real lower = norm2(m[J]);
  const Complex<Real> overlap = dot(m[J], m[I]);
  const Real overlap2 = norm2(overlap);
  const bool orthogonal = !(overlap2 > epsilon * epsilon * upper * lower) ||
                          overlap2 < std::numeric_limits<Real>::min();
  if (orthogonal && !(upper < lower)) return false;

  // (p, q) is the leading eigenvector of the rows' Gram matrix, in a form free of cancellation.
  const Real half_gap = (upper - lower) / 2;
  const Real large =
      orthogonal ? 1 : std::abs(half_gap) + std::sqrt(half_gap * half_gap + overlap2);
  const Complex<Real> small = orthogonal ? Complex<Real>{} : overlap;
  const Real scale = 1 / std::sqrt(large * large + norm2(small));
  const Complex<Real> p = scale * (half_gap >= 0 ? Complex<Real>{large, 0} : conj(small));
  const Complex<Real> q = scale * (half_gap >= 0 ? small : Complex<Real>{large, 0});
  const auto rotate = [&](ColourMatrix<Real>& rows) {
    const ColourVector<Real> first = multiply_add(q, rows[J], p * rows[I]);
    rows[J] = multiply_add(-conj(q), rows[I], conj(p) * rows[J]);
    rows[I] = first;
  };
  rotate(m);
  rotate(rotations);
  return true;
}

}  // namespace jacobi

/// One-sided Jacobi rotations. They never form V†V, so a small singular value keeps its digits, and
/// a singular V still gets unitary factors.
template <std::floating_point Real>
PLAQOS_INLINE SingularValues<Real> singular_values(const ColourMatrix<Real>& v) {
  using Vector = ColourVector<Real>;
  constexpr int most_sweeps = 12;  // convergence is quadratic: five are typical
  const auto unit = ColourMatrix<Real>::identity();
  const Real size = std::sqrt(norm2(v));
  if (size == 0) return {unit, {}, unit};

  ColourMatrix<Real> rows = (1 / size) * v;
  ColourMatrix<Real> left = unit;
  for (int sweep = 0; sweep < most_sweeps; ++sweep) {
    bool moved = jacobi::orthogonalise<0, 1>(rows, left);
    moved |= jacobi::orthogonalise<0, 2>(rows, left);
    moved |= jacobi::orthogonalise<1, 2>(rows, left);
    if (!moved) break;
  }

  // A row that is only rounding error has no direction of its own: any orthogonal one serves.
  constexpr Real noise =
      std::numeric_limits<Real>::epsilon() * std::numeric_limits<Real>::epsilon();
  const Vector first = normalised(rows[0]);
  Vector second = rows[1];
  if (norm2(second) < noise) second = norm2(first[0]) < Real(0.5) ? unit[0] : unit[1];
  second = normalised(multiply_add(-dot(first, second), first, second));
  Vector third = third_row(first, second);
  const Complex<Real> last = dot(third, rows[2]);
  const Real smallest = std::sqrt(norm2(last));
  if (norm2(last) > noise * noise) third = ((1 / smallest) * last) * third;
  return {left,
          {size * std::sqrt(norm2(rows[0])), size * std::sqrt(norm2(rows[1])), size * smallest},
          {{first, second, third}}};
}

}  // namespace plaqos::detail
