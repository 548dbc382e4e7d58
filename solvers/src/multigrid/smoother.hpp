#pragma once

#include <vector>

#include "level_schur_form.hpp"

// A smoother is a fixed polynomial q(K) that approximates (1 - K)⁻¹ on all but the low modes. Its
// steps need no sums, and their vector updates are part of the hop.

namespace plaqos::detail {

/// The `steps` coefficients of q, lowest power first, that leave the least residual for a random
/// source. GCR would find the same polynomial for that source.
std::vector<double> fit_smoother(const LevelOperator& op, int steps);

/// z += q(K) (c - (1 - K) z). `residual` and `sum` are overwritten; `sum` may be `c`.
void smooth(const LevelSchurForm& form, const std::vector<double>& q, const FieldSpan& z,
            const FieldSpan& c, const FieldSpan& residual, const FieldSpan& sum);

}  // namespace plaqos::detail
