#pragma once

#include <complex>
#include <vector>

#include "gram_schmidt.hpp"

namespace plaqos::detail {

/// A system S x = c, for a batch of sources on one part of a level.
class LevelSystem {
 public:
  virtual ~LevelSystem() = default;

  /// out = (S - 1) in + b in
  virtual void apply_shifted(const LevelSpan& out, const LevelSpan& in, double b) = 0;

  virtual bool has_preconditioner() const = 0;
  /// z ≈ S⁻¹ r. It need not be linear.
  virtual void precondition(const LevelSpan& z, const LevelSpan& r) = 0;
};

/// The rough solves of a K-cycle: flexible GMRES without restarts. It takes the steps that GCR
/// would, but the host needs no sum to queue the next one, and only looks at convergence.
class CoarseGmres {
 public:
  CoarseGmres(LevelSystem& system, const LevelShape& shape, int most_sources, double tolerance,
              int max_iterations);

  /// Where the caller puts c.
  LevelSpan right_side(int sources) const { return basis_.view(sources); }

  void solve(const LevelSpan& x);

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

  bool has_converged(int sources, int iterations);

  LevelSystem& system_;
  double tolerance_;
  int max_iterations_;
  LevelField basis_;
  std::optional<LevelField> directions_;  ///< the preconditioned basis
  GramSchmidt gram_schmidt_;
  std::vector<LeastSquares> problems_;
};

}  // namespace plaqos::detail
