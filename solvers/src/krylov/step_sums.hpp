#pragma once

#include <functional>
#include <plaqos/operators/detail/linear_operator.hpp>
#include <vector>

// The first half of a step of CG: the image of its direction p, and the sums from which both
// coefficients follow.

namespace plaqos::detail {

/// Real parts of inner products.
struct StepSums {
  double r_r, r_p, p_ap, r_ap, ap_ap;
};

struct StepFields {
  FieldSpan r;  ///< in the precision of the others' arithmetic
  FieldSpan p, ap;
  std::byte* by_warp = nullptr;  ///< their sums, if the operator has left them
};

class DirectionImage {
 public:
  /// For residuals like `r`, or with fewer sources.
  DirectionImage(const LinearOperator& a, const FieldSpan& r);

  /// ap = A p
  StepFields make(const FieldSpan& r, const FieldSpan& p, const FieldSpan& ap) const {
    const bool has_summed = a_.apply_and_sum(ap, p, Dagger::no, 0, {r, p, sums_});
    return {r, p, ap, has_summed ? sums_.data() : nullptr};
  }

 private:
  const LinearOperator& a_;
  Buffer sums_;
};

/// True if fields like `r` are so small that a GPU makes some more passes over them sooner than a
/// sum crosses a network.
bool is_sum_worth_hiding(const FieldSpan& r);

/// Over all ranks. What `meanwhile` queues runs while the host waits for them.
std::vector<StepSums> step_sums(const StepFields& fields,
                                const std::function<void()>& meanwhile = {});

}  // namespace plaqos::detail
