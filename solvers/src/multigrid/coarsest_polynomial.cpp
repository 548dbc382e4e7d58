#include "coarsest_polynomial.hpp"

#include <map>
#include <plaqos/fields/detail/blas.hpp>

#include "coarse_gmres.hpp"
#include "level_schur_form.hpp"

namespace plaqos::detail {
namespace {

/// Leja's: the largest, and then each time the one that is farthest from those before it.
Coefficients in_stable_order(Coefficients roots) {
  std::vector<double> remoteness(roots.size());
  for (std::size_t next = 0; next < roots.size(); ++next) {
    std::size_t best = next;
    for (std::size_t k = next; k < roots.size(); ++k) {
      remoteness[k] += std::log(std::norm(roots[k] - (next > 0 ? roots[next - 1] : 0)));
      if (remoteness[k] > remoteness[best]) best = k;
    }
    std::swap(roots[next], roots[best]);
    std::swap(remoteness[next], remoteness[best]);
    if (next == 0) std::ranges::fill(remoteness, 0);
  }
  return roots;
}

}  // namespace

Coefficients with_steep_roots_repeated(const Coefficients& roots) {
  // More copies do harm, since each enlarges the polynomial elsewhere.
  constexpr double harmless_digits = 5, digits_of_a_root = 6;
  const int count = static_cast<int>(roots.size());
  std::multimap<int, std::complex<double>> by_place;
  for (int k = 0; k < count; ++k) by_place.emplace(k, roots[k]);
  for (int k = 0; k < count; ++k) {
    double digits = 0;
    for (int j = 0; j < count; ++j)
      digits += j == k ? 0 : std::log10(std::abs(1.0 - roots[k] / roots[j]));
    const int copies =
        static_cast<int>(std::ceil(std::max(digits - harmless_digits, 0.0) / digits_of_a_root));
    for (int copy = 1; copy <= copies; ++copy)
      by_place.emplace(k + (count - k) * copy / copies, roots[k]);
  }
  Coefficients all;
  for (const auto& entry : by_place) all.push_back(entry.second);
  return all;
}

std::optional<Coefficients> fit_coarsest_polynomial(const CoarseOperator& op, double tolerance,
                                                    int most_degree) {
  const LevelSchurForm form(op, 1);
  CoarseGmres gmres(form, nullptr, op.shape(), 1, std::max(tolerance * tolerance / 10, 1e-4),
                    most_degree);
  const FieldStorage source = op.shape().make_field("coarsest source", 1);
  set_random(op.shape(), source.span, -1);
  const FieldSpan even = source.span.on(Sites::even);
  assign(gmres.right_side(1), even);
  gmres.solve(even);
  Coefficients roots = with_steep_roots_repeated(in_stable_order(gmres.residual_roots()));
  if (roots.empty()) return {};

  const FieldStorage fields = op.shape().make_field("coarsest trial", 3, Sites::even);
  const FieldSpan x = fields.span.slice(0, 1), r = fields.span.slice(1, 1);
  set_random(op.shape(), source.span, -2);
  apply_coarsest_polynomial(op, roots, x, even, {r, fields.span.slice(2, 1)});
  form.apply(r, x, Dagger::no);
  assign(r, 1, even, -1, r);
  return norm2(r)[0] < norm2(even)[0] / 4 ? std::optional(std::move(roots)) : std::nullopt;
}

// Richardson's iteration, with the inverse of each root as a step.
void apply_coarsest_polynomial(const CoarseOperator& op, const Coefficients& roots,
                               const FieldSpan& x, const FieldSpan& c,
                               const std::array<FieldSpan, 2>& work) {
  const auto solution = [&](std::size_t k) { return (roots.size() - k) % 2 == 1 ? x : work[0]; };
  const FieldSpan hopped = work[1].with(op.shape().other(c.sites));
  assign(solution(0), 1.0 / roots[0], c);
  for (std::size_t k = 1; k < roots.size(); ++k) {
    const std::complex<double> step = 1.0 / roots[k];
    const FieldSpan old = solution(k - 1);
    const InChain start = k == 1 ? InChain::first : InChain::later;
    if (op.shape().parts == 2) {
      op.hop(hopped, 1, old, {0, hopped}, {0, hopped}, start);
      op.hop(solution(k), step, hopped, {1.0 - step, old}, {step, c}, InChain::later);
    } else {
      op.hop(solution(k), -step, old, {1.0 - step, old}, {step, c}, start);
    }
  }
}

}  // namespace plaqos::detail
