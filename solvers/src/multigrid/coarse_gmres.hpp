#pragma once

#include <complex>
#include <optional>
#include <plaqos/fields/detail/coefficients.hpp>
#include <plaqos/operators/detail/linear_operator.hpp>
#include <vector>

#include "gram_schmidt.hpp"

namespace plaqos::detail {

/// The rough solves of a K-cycle: flexible GMRES without restarts. It takes the steps that GCR
/// would, but the host needs no sum to queue the next one, and only looks at convergence.
class CoarseGmres {
 public:
  /// For S x = c on one part of a level. `preconditioner` may be null, and need not be linear.
  CoarseGmres(const LinearOperator& s, const LinearOperator* preconditioner,
              const LevelShape& shape, int most_sources, double tolerance, int max_iterations);

  /// Where the caller puts c.
  FieldSpan right_side(int sources) const { return basis_.span.slice(0, sources); }

  void solve(const FieldSpan& x);

  /// Of the polynomial in S that gave the first source's last residual, without a preconditioner.
  Coefficients residual_roots() const;

 private:
  /// The small least-squares problem of one source, kept triangular by Givens rotations.
  class LeastSquares {
   public:
    explicit LeastSquares(int most_columns);
    void start(double norm);
    int columns() const { return columns_; }
    double relative_residual() const;
    /// The next column of the Hessenberg matrix, with `shift` added to its diagonal element.
    void add(const Complex<double>* column, double shift);
    /// Pads the weights with zeros up to `count`.
    void solve(Single* weights, int count);

   private:
    using Number = std::complex<double>;
    Number& triangle(int row, int column) { return triangle_[column * (column + 1) / 2 + row]; }

    std::vector<Number> triangle_, right_, cosines_;
    std::vector<double> sines_;
    double norm_ = 0;
    int columns_ = 0;
    bool broken_ = false;
  };

  /// Makes basis vector k, and any image of it, from the one before.
  void extend(int sources, int k) const;
  bool has_converged(int sources, int iterations);

  const LinearOperator& s_;
  const LinearOperator* preconditioner_;
  double tolerance_;
  int max_iterations_;
  FieldStorage basis_;
  std::optional<FieldStorage> directions_;  ///< the preconditioned basis
  std::optional<FieldStorage> images_;      ///< (S - 1) times the basis, if sums are overlapped
  GramSchmidt gram_schmidt_;
  std::vector<LeastSquares> problems_;
};

}  // namespace plaqos::detail
