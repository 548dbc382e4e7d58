#include "smoother.hpp"

#include <numeric>
#include <plaqos/fields/detail/blas.hpp>

namespace plaqos::detail {
namespace {

using Matrix = std::vector<std::vector<double>>;

/// g⁻¹ (1, ..., 1) for a positive matrix g.
std::vector<double> solve_for_ones(Matrix g) {
  const std::size_t n = g.size();
  std::vector<double> x(n, 1);
  for (std::size_t k = 0; k < n; ++k) {
    for (std::size_t row = 0; row < n; ++row) {
      if (row == k) continue;
      const double factor = g[row][k] / g[k][k];
      for (std::size_t column = k; column < n; ++column) g[row][column] -= factor * g[k][column];
      x[row] -= factor * x[k];
    }
  }
  for (std::size_t k = 0; k < n; ++k) x[k] /= g[k][k];
  return x;
}

}  // namespace

// The residual is p(K) = 1 - (1 - K) q(K) times the source, for any p with p(1) = 1.
std::vector<double> fit_smoother(const LevelOperator& op, int steps) {
  const FieldStorage source = op.shape().make_field("smoother source", 1);
  const FieldStorage powers = op.shape().make_field("smoother powers", steps + 1, Sites::even);
  const LevelSchurForm form(op, 1);
  const auto power = [&](int k) { return powers.span.slice(k, 1); };
  set_random(op.shape(), source.span, -1);
  assign(power(0), source.span.on(Sites::even));

  Matrix gram(steps + 1, std::vector<double>(steps + 1));
  for (int k = 0; k <= steps; ++k) {
    if (k > 0) form.apply_k(power(k), 1, power(k - 1), 0, power(k - 1));
    for (int j = 0; j <= k; ++j) gram[j][k] = gram[k][j] = dot(power(j), power(k))[0].real();
  }
  // The fit must not rest on what single precision cannot resolve.
  for (int k = steps; k >= 0; --k) gram[k][k] += 1e-7 * gram[k][k] + 1e-14 * gram[0][0];

  const std::vector<double> p = solve_for_ones(gram);
  const double at_one = std::reduce(p.begin(), p.end());
  std::vector<double> q(steps);
  double rest = 1;
  for (int k = 0; k < steps; ++k) q[k] = rest -= p[k] / at_one;
  return q;
}

Precision smoother_precision(const LevelOperator& op, const MultigridOptions& options) {
  return op.shape().depth == 0 ? options.link_precision.value() : Precision::float32;
}

Smoother::Smoother(const LevelSchurForm& form, const std::vector<double>& q, int most_sources,
                   Precision precision)
    : form_(form),
      q_(q),
      image_(form.shape().make_field("smoother image", most_sources, Sites::even)),
      residual_("smoother residual", image_.span, precision),
      sum_(precision == Precision::float32 ? image_
                                           : FieldStorage("smoother sum", image_.span, precision)) {
  form.reserve(residual_.span);
}

void Smoother::improve(const FieldSpan& z, const FieldSpan& c) const {
  const FieldSpan image = image_.span.standing_for(z), sum = sum_.span.standing_for(z);
  const FieldSpan residual = residual_.span.standing_for(z);
  form_.apply_k(image, 1, z, -1, z);
  assign(residual, 1, image, 1, c);
  // Horner's rule. The first step takes the highest coefficient as a factor.
  const FieldSpan* partial = &residual;
  double factor = q_.back();
  for (auto coefficient = q_.rbegin() + 1; coefficient != q_.rend(); ++coefficient) {
    form_.apply_k(sum, factor, *partial, *coefficient, residual);
    partial = &sum;
    factor = 1;
  }
  assign(z, 1, z, factor, *partial);
}

}  // namespace plaqos::detail
