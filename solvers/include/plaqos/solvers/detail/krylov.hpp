#pragma once

#include <functional>
#include <plaqos/operators/detail/dirac.hpp>
#include <plaqos/solvers/report.hpp>

// Krylov methods know only a LinearOperator. Each advances a batch of sources together, every one
// with its own coefficients. c and y are double precision, y starts from zero, and |c| is near 1
// or below, within the range of single precision. Each takes all its memory first, and then
// iterates inside a profiling region whose name starts with "plaqos::iterate".

namespace plaqos::detail {

struct KrylovGoal {
  /// For |c - A y|.
  PerSource<double> residual;
  PerSource<int> max_iterations;
  /// In which the operator is applied inside the iteration.
  Precision precision;
  /// If set, gets the iterations so far and the worst ratio of a residual to its goal.
  std::function<Progress(int, double)> progress{};
};

struct KrylovResult {
  PerSource<int> iterations{};
  PerSource<StopReason> reason{};
};

/// Conjugate gradients with reliable updates, for a Hermitian positive A.
KrylovResult conjugate_gradient(LinearOperator& a, const FieldSpan& y, const FieldSpan& c,
                                const KrylovGoal& goal);

/// A A†
class NormalOperator final : public LinearOperator {
 public:
  explicit NormalOperator(LinearOperator& a) : a_(a) {}
  void apply(const FieldSpan& out, const FieldSpan& in, Dagger dagger) override;
  void reserve(const FieldSpan& model) override;

 private:
  LinearOperator& a_;
  ScratchField scratch_;
};

/// For any A: conjugate gradients on A A† z = c, and then y = A† z.
KrylovResult normal_conjugate_gradient(LinearOperator& a, const FieldSpan& y, const FieldSpan& c,
                                       const KrylovGoal& goal);

/// For any A. It restarts after a breakdown, and gives up once the residual has long stopped
/// falling. An iteration applies A twice.
KrylovResult bicgstab(LinearOperator& a, const FieldSpan& y, const FieldSpan& c,
                      const KrylovGoal& goal);

struct GcrOptions {
  /// Approximates A⁻¹, in the goal's precision. It need not be linear, or the same in each call.
  LinearOperator* preconditioner = nullptr;
  /// Iterations between restarts. Each keeps two fields.
  int cycle_length = 10;
};

/// Restarted generalised conjugate residuals, for any A.
KrylovResult flexible_gcr(LinearOperator& a, const FieldSpan& y, const FieldSpan& c,
                          const KrylovGoal& goal, const GcrOptions& options = {});

/// Sums up the reports of single sources.
SolveReport summarise(std::vector<SourceReport> sources, double seconds);

}  // namespace plaqos::detail
