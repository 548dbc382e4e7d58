#pragma once

#include <functional>
#include <plaqos/operators/coarse/detail/level_shape.hpp>

namespace plaqos::detail {

/// Classical Gram-Schmidt with its coefficients on the device, so that one rank never waits for
/// them. A *basis* for n sources is a span whose sources k n to k n + n - 1 are its vector k.
class GramSchmidt {
 public:
  GramSchmidt(const FieldSpan& model, int most_sources, int most_vectors);

  /// Makes vector k orthogonal to the earlier ones, and normalises it unless it is zero.
  /// What `meanwhile` queues runs during the global sum, and sees the vector as it was.
  void step(const FieldSpan& basis, int sources, int k,
            const std::function<void()>& meanwhile = {}) const;

  /// Changes vector k of `basis` with the coefficients of the step k that was queued last.
  void subtract(const FieldSpan& basis, int sources, int k) const;

  /// Of step k, once the queue has been waited for: the k multiples that it removed, and then the
  /// norm of the rest.
  const Complex<double>* coefficients(int source, int k) const;

  /// Where the host writes the `count` weights of `combine`, between a wait and that call.
  Single* weights(int source, int count) const { return weights_.data<Single>() + source * count; }

  /// out = the weighted sum of the first `count` vectors.
  void combine(const FieldSpan& out, const FieldSpan& basis, int count) const;

 private:
  int most_sources_;
  int chunks_;  ///< into which a sum is cut
  Buffer sums_, sums_on_host_, coefficients_, weights_;
};

}  // namespace plaqos::detail
