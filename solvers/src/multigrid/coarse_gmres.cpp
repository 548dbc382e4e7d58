#include "coarse_gmres.hpp"

#include <plaqos/core/detail/backend.hpp>
#include <plaqos/fields/detail/blas.hpp>

#include "krylov/step_sums.hpp"
#include "modes/dense.hpp"

namespace plaqos::detail {

CoarseGmres::LeastSquares::LeastSquares(int most_columns)
    : triangle_(most_columns * (most_columns + 1) / 2),
      right_(most_columns + 1),
      cosines_(most_columns),
      sines_(most_columns) {}

void CoarseGmres::LeastSquares::start(double norm) {
  right_[0] = norm_ = norm;
  columns_ = 0;
  broken_ = !std::isnormal(norm);
}

// A problem that can take no more columns has nothing left to gain.
double CoarseGmres::LeastSquares::relative_residual() const {
  return broken_ ? 0 : std::abs(right_[columns_]) / norm_;
}

void CoarseGmres::LeastSquares::add(const Complex<double>* column, double shift) {
  const int k = columns_;
  const auto element = [&](int row) {
    return Number(column[row].re + (row == k ? shift : 0), column[row].im);
  };
  Number upper = element(0);
  for (int row = 0; row < k; ++row) {
    const Number lower = element(row + 1);
    triangle(row, k) = std::conj(cosines_[row]) * upper + sines_[row] * lower;
    upper = cosines_[row] * lower - sines_[row] * upper;
  }
  const double below = column[k + 1].re;
  const double pivot = std::sqrt(std::norm(upper) + below * below);
  broken_ = !(pivot > 1e-12 && std::isfinite(pivot));
  if (broken_) return;
  triangle(k, k) = pivot;
  cosines_[k] = upper / pivot;
  sines_[k] = below / pivot;
  right_[k + 1] = -sines_[k] * right_[k];
  right_[k] *= std::conj(cosines_[k]);
  ++columns_;
}

void CoarseGmres::LeastSquares::solve(Single* weights, int count) {
  std::fill_n(weights, count, Single{});
  for (int k = columns_ - 1; k >= 0; --k) {
    const Number weight = right_[k] / triangle(k, k).real();
    weights[k] = cast<float>(weight);
    for (int row = 0; row < k; ++row) right_[row] -= triangle(row, k) * weight;
  }
}

CoarseGmres::CoarseGmres(const LinearOperator& s, const LinearOperator* preconditioner,
                         const LevelShape& shape, int most_sources, double tolerance,
                         int max_iterations)
    : s_(s),
      preconditioner_(preconditioner),
      tolerance_(tolerance),
      max_iterations_(max_iterations),
      basis_(shape.make_field("coarse basis", most_sources * (max_iterations + 1), Sites::even)),
      gram_schmidt_(basis_.span, most_sources, max_iterations + 1),
      problems_(most_sources, LeastSquares(max_iterations)) {
  if (preconditioner != nullptr) {
    directions_ = shape.make_field("coarse directions", most_sources * max_iterations, Sites::even);
    return;
  }
  // Updating the images takes about four times the passes that hiding a sum of CG does.
  if (is_sum_worth_hiding(basis_.span.slice(0, 4 * most_sources))) {
    images_.emplace("images of a coarse basis", basis_.span, Precision::float32);
  }
}

// S - 1 spans the same space as S, with less to cancel.
void CoarseGmres::extend(int sources, int k) const {
  const auto vector = [&](const FieldStorage& field, int j) {
    return field.span.slice(j * sources, sources);
  };
  if (images_) {
    // The operator takes the vector before it is orthogonal, and so need not wait for the sum.
    if (k > 0) assign(vector(basis_, k), vector(*images_, k - 1));
    gram_schmidt_.step(basis_.span, sources, k, [&] {
      s_.apply_shifted(vector(*images_, k), vector(basis_, k), Dagger::no, -1);
    });
    return gram_schmidt_.subtract(images_->span, sources, k);
  }
  if (k > 0 && directions_) {
    preconditioner_->apply(vector(*directions_, k - 1), vector(basis_, k - 1), Dagger::no);
    s_.apply(vector(basis_, k), vector(*directions_, k - 1), Dagger::no);
  } else if (k > 0) {
    s_.apply_shifted(vector(basis_, k), vector(basis_, k - 1), Dagger::no, -1);
  }
  gram_schmidt_.step(basis_.span, sources, k);
}

void CoarseGmres::solve(const FieldSpan& x) {
  const int sources = x.sources;
  const int between_looks = directions_ ? 1 : tuning().coarse_burst;
  extend(sources, 0);
  int k = 0;
  bool started = false;
  while (k < max_iterations_) {
    for (const int end = std::min(k + between_looks, max_iterations_); k < end; ++k) {
      extend(sources, k + 1);
    }
    x.lattice->queue.wait("plaqos: look at a coarse residual");
    for (int s = 0; s < sources && !started; ++s) {
      problems_[s].start(gram_schmidt_.coefficients(s, 0)->re);
    }
    started = true;
    if (has_converged(sources, k)) break;
  }
  for (int s = 0; s < sources; ++s) problems_[s].solve(gram_schmidt_.weights(s, k), k);
  gram_schmidt_.combine(x, (directions_ ? *directions_ : basis_).span, k);
}

// They are the harmonic Ritz values: with H the Hessenberg matrix and G its square part,
// H†H z = root G† z.
Coefficients CoarseGmres::residual_roots() const {
  const int size = problems_[0].columns();
  const auto h = [&](int row, int column) {
    if (row > column + 1) return std::complex<double>{};
    const Complex<double> element = gram_schmidt_.coefficients(0, column + 1)[row];
    return std::complex<double>(element.re + (row == column ? 1 : 0), element.im);
  };
  Coefficients normal(size * size), adjoint(size * size);
  for (int i = 0; i < size * size; ++i) {
    const int row = i / size, column = i % size;
    adjoint[i] = std::conj(h(column, row));
    for (int k = 0; k <= std::min(row, column) + 1; ++k)
      normal[i] += std::conj(h(k, row)) * h(k, column);
  }
  return finite_eigenvalues(basis_.span.lattice->comm, std::move(normal), std::move(adjoint), size);
}

bool CoarseGmres::has_converged(int sources, int iterations) {
  bool all = true;
  for (int s = 0; s < sources; ++s) {
    LeastSquares& problem = problems_[s];
    // A source gains from the iterations that others need, as long as its basis is sound.
    while (problem.columns() < iterations && problem.relative_residual() > tolerance_ / 10) {
      problem.add(gram_schmidt_.coefficients(s, problem.columns() + 1), directions_ ? 0 : 1);
    }
    all = all && problem.relative_residual() <= tolerance_;
  }
  return all;
}

}  // namespace plaqos::detail
